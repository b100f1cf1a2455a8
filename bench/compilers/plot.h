// Code size against speed, with a labelled marker for each build. No two of them overlap.
#pragma once

#include <vector>

#include "bench/compilers/ranking.h"
#include "reports/html/view.h"

namespace ctxfuzz::bench {

// plot.html. Of more than 40 builds it draws the first 40. `builds` is not empty.
View PlotView(const std::vector<Ranked>& builds);

// marker.html: a shape for each compiler, filled unless another build beats this one.
View MarkerView(const std::vector<Ranked>& builds, const Ranked& build);

}  // namespace ctxfuzz::bench
