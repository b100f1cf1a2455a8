// A file of properties, grouped by the component that guarantees or assumes them:
//
//   event reading = enter:sensorRead
//   constant patience = 2000
//   After(reading) Never(reading) UntilAfter(sent)
//   component network
//     assumes After(reading) Never(reading) UntilAfter(ack)
//     guarantees After(reading) Eventually(ack) Within(patience)
//
// A liveness guarantee rests on its component's liveness assumptions, and on its own premise if it
// is IfRepeatedly. Each of those is met by a guarantee that promises its event, or if there is none
// by the environment. Guarantees that rest only on each other prove nothing, and are refused.
#pragma once

#include <string>
#include <string_view>

#include "oracle/monitor/model.h"

namespace ctxfuzz::monitor {

// A model with no name yet. Errors start with "FILE:LINE: ".
Result<Model> CompileContracts(std::string_view text, const std::string& file,
                               const ModelOptions& options);

}  // namespace ctxfuzz::monitor
