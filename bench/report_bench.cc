// The time to render all reports of a store, by its number of occurrences. Each finding occurs
// once a night for 100 nights, so the number of findings grows with it.
#include <benchmark/benchmark.h>

#include "reports/formats/formats.h"

namespace ctxfuzz {
namespace {

constexpr char kFill[] = R"(
  CREATE TEMP TABLE night AS
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 100) SELECT i FROM n;
  CREATE TEMP TABLE fault AS
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {})
    SELECT 'register-' || i AS signature FROM n;
  INSERT INTO runs SELECT i, i, '1/1', 0, i, i, 'done' FROM night;
  INSERT INTO jobs SELECT i, 0, 'switch', 0, 1, 1000, 100, 0, 10, 1, '' FROM night;
  INSERT INTO sightings SELECT signature, i, 0, i, 1 FROM fault, night;
  INSERT INTO files SELECT signature, 'finding.json', json_object('kind', 'register', 'title',
    'register r9 was not restored', 'explanation', json_array(hex(zeroblob(200)))) FROM fault;)";

void RenderReports(benchmark::State& state) {
  const TempDir folder = *TempDir::Create();
  const CampaignStore store = *CampaignStore::OpenOrCreate(folder.path());
  CHECK(store.database().Script(fmt::format(kFill, state.range(0) / 100)).ok());
  for (auto _ : state) CHECK(WriteReports(*Summarize(store), store, folder.path()).ok());
}
BENCHMARK(RenderReports)->Arg(100'000)->Arg(1'000'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace ctxfuzz
