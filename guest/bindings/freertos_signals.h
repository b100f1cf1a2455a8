/* The part of FreeRTOS's binding for timers, event groups and task notifications. */

#if HAS_TIMERS
#include "timers.h"

static TimerHandle_t timers[CF_TIMERS];

static void on_timer(TimerHandle_t timer) { cf_timer_fired((uint32_t)pvTimerGetTimerID(timer)); }

static int make_timer(uint32_t i) {
#if configSUPPORT_STATIC_ALLOCATION
  static StaticTimer_t memory[CF_TIMERS];
#endif
  timers[i] =
      NEW(i, xTimerCreateStatic("t", 1, CF_TIMER_IS_PERIODIC(i), NULL, on_timer, &memory[i]),
          xTimerCreate("t", 1, CF_TIMER_IS_PERIODIC(i), NULL, on_timer));
  if (timers[i] == NULL) return 0;
  vTimerSetTimerID(timers[i], (void*)i);
#if HAS_STATIC_BUFFERS
  {
    StaticTimer_t* block = NULL;
    if (xTimerGetStaticBuffer(timers[i], &block) != IS_STATIC(i)) return 0;
    if (IS_STATIC(i) && block != &memory[i]) return 0;
  }
#endif
#if IS_AT_LEAST(10, 3)
  if (uxTimerGetReloadMode(timers[i]) != CF_TIMER_IS_PERIODIC(i)) return 0;
  /* There and back. */
  vTimerSetReloadMode(timers[i], !CF_TIMER_IS_PERIODIC(i));
  if (uxTimerGetReloadMode(timers[i]) == CF_TIMER_IS_PERIODIC(i)) return 0;
  vTimerSetReloadMode(timers[i], CF_TIMER_IS_PERIODIC(i));
#endif
  return pcTimerGetName(timers[i])[0] == 't';
}

int cf_timer_start(uint32_t timer, uint32_t period) {
  return xTimerChangePeriod(timers[timer], period, 0) == pdPASS;
}

int cf_timer_start_from_isr(uint32_t timer, uint32_t period) {
  BaseType_t sent;
  IN_HANDLER(sent = xTimerChangePeriodFromISR(timers[timer], period, &woken));
  return sent == pdPASS;
}

int cf_timer_reset(uint32_t timer, uint32_t period) {
  return xTimerGetPeriod(timers[timer]) == period && xTimerReset(timers[timer], 0) == pdPASS;
}

int cf_timer_reset_from_isr(uint32_t timer, uint32_t period) {
  BaseType_t sent;
  (void)period;
  IN_HANDLER(sent = xTimerResetFromISR(timers[timer], &woken));
  return sent == pdPASS;
}

void cf_timer_stop(uint32_t timer) { (void)xTimerStop(timers[timer], 0); }
void cf_timer_stop_from_isr(uint32_t timer) {
  IN_HANDLER((void)xTimerStopFromISR(timers[timer], &woken));
}

int cf_timer_is_active(uint32_t timer) {
#if !IS_PRIVILEGED
  return xTimerIsTimerActive(timers[timer]) != pdFALSE;
#else
  int answer;
  taskENTER_CRITICAL();
  answer = xTimerIsTimerActive(timers[timer]) != pdFALSE;
  if (answer && (TickType_t)(xTimerGetExpiryTime(timers[timer]) - xTaskGetTickCount() - 1) >=
                    xTimerGetPeriod(timers[timer]))
    answer = CF_DAMAGED;
  taskEXIT_CRITICAL();
  return answer;
#endif
}

int cf_timer_delete(uint32_t timer) {
  return xTimerDelete(timers[timer], 0) == pdPASS && leaks_nothing(make_timer(timer));
}
#endif

#define HAS_FLAGS (CF_HAS(FLAGS) && (!IS_AT_LEAST(11, 1) || configUSE_EVENT_GROUPS))
#if HAS_FLAGS
#include "event_groups.h"

static EventGroupHandle_t groups[CF_FLAG_GROUPS];

static int make_group(uint32_t i) {
#if configSUPPORT_STATIC_ALLOCATION
  static StaticEventGroup_t memory[CF_FLAG_GROUPS];
#endif
  groups[i] = NEW(i, xEventGroupCreateStatic(&memory[i]), xEventGroupCreate());
#if HAS_STATIC_BUFFERS
  {
    StaticEventGroup_t* block = NULL;
    if (groups[i] == NULL || xEventGroupGetStaticBuffer(groups[i], &block) != IS_STATIC(i))
      return 0;
    if (IS_STATIC(i) && block != &memory[i]) return 0;
  }
#endif
  return groups[i] != NULL;
}

void cf_flags_set(uint32_t group, uint32_t bits) { (void)xEventGroupSetBits(groups[group], bits); }
void cf_flags_clear(uint32_t group, uint32_t bits) {
  (void)xEventGroupClearBits(groups[group], bits);
}
uint32_t cf_flags_get(uint32_t group) { return xEventGroupGetBits(groups[group]); }
uint32_t cf_flags_get_from_isr(uint32_t group) { return xEventGroupGetBitsFromISR(groups[group]); }

#if HAS_TIMERS && INCLUDE_xTimerPendFunctionCall
void cf_flags_set_from_isr(uint32_t group, uint32_t bits) {
  IN_HANDLER((void)xEventGroupSetBitsFromISR(groups[group], bits, &woken));
}

/* It does not say that it has woken the timer task. The yield that it needs would also preempt a
   task that has disabled that. */
#if !configUSE_TASK_PREEMPTION_DISABLE
void cf_flags_clear_from_isr(uint32_t group, uint32_t bits) {
  IN_HANDLER(woken = xEventGroupClearBitsFromISR(groups[group], bits));
}
#endif
#endif

/* A wait that fails returns the flags too. */
uint32_t cf_flags_wait(uint32_t group, uint32_t bits, uint32_t mode, uint32_t ticks) {
  const BaseType_t all = (mode & CF_WAIT_FOR_ALL) != 0;
  const uint32_t flags =
      xEventGroupWaitBits(groups[group], bits, (mode & CF_CLEAR_ON_EXIT) != 0, all, timeout(ticks));
  return (all ? (flags & bits) == bits : (flags & bits) != 0) ? flags : 0;
}

uint32_t cf_flags_sync(uint32_t group, uint32_t bits, uint32_t awaited, uint32_t ticks) {
  const uint32_t flags = xEventGroupSync(groups[group], bits, awaited, timeout(ticks));
  return (flags & awaited) == awaited ? flags : 0;
}

int cf_flags_delete(uint32_t group) {
  vEventGroupDelete(groups[group]);
  return leaks_nothing(make_group(group));
}
#endif

#if CF_HAS(NOTIFY) && configUSE_TASK_NOTIFICATIONS
static const eNotifyAction notify_actions[] = {eSetBits, eSetValueWithOverwrite,
                                               eSetValueWithoutOverwrite, eIncrement, eNoAction};

void cf_notify_give(uint32_t id) { (void)xTaskNotifyGive(tasks[id]); }
void cf_notify_give_from_isr(uint32_t id) { IN_HANDLER(vTaskNotifyGiveFromISR(tasks[id], &woken)); }

uint32_t cf_notify(uint32_t id, uint32_t action, uint32_t bits) {
  uint32_t before;
  return xTaskNotifyAndQuery(tasks[id], bits, notify_actions[action], &before) == pdPASS
             ? before + 1
             : 0;
}

uint32_t cf_notify_from_isr(uint32_t id, uint32_t action, uint32_t bits) {
  uint32_t before;
  BaseType_t sent;
  IN_HANDLER(
      sent = xTaskNotifyAndQueryFromISR(tasks[id], bits, notify_actions[action], &before, &woken));
  return sent == pdPASS ? before + 1 : 0;
}

uint32_t cf_notify_take(uint32_t clears, uint32_t ticks) {
  return ulTaskNotifyTake(clears != 0, timeout(ticks));
}

uint32_t cf_notify_wait(uint32_t bits, uint32_t when, uint32_t ticks) {
  uint32_t value;
  const BaseType_t notified =
      xTaskNotifyWait(when == CF_CLEARS_ON_ENTRY ? bits : 0, when == CF_CLEARS_ON_EXIT ? bits : 0,
                      &value, timeout(ticks));
  return notified == pdTRUE ? value + 1 : 0;
}

int cf_notify_clear(uint32_t id) { return xTaskNotifyStateClear(tasks[id]) == pdTRUE; }

#if IS_AT_LEAST(10, 3)
uint32_t cf_notify_clear_bits(uint32_t id, uint32_t bits) {
  return ulTaskNotifyValueClear(tasks[id], bits) + 1;
}
#endif
#endif

static void make_signals(void) {
  uint32_t i = 0;
#if HAS_TIMERS
  for (i = 0; i < CF_TIMERS; ++i) (void)make_timer(i);
#endif
#if HAS_FLAGS
  for (i = 0; i < CF_FLAG_GROUPS; ++i) (void)make_group(i);
#endif
  (void)i;
}
