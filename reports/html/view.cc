#include "reports/html/view.h"

#include <kainjow/mustache.hpp>

#include "base/resources.h"
#include "base/text.h"

namespace ctxfuzz {
namespace {

namespace mustache = kainjow::mustache;

constexpr std::string_view kFolder = "reports/templates/";

mustache::data Convert(const View& view) {
  mustache::data data;
  for (const auto& [key, text] : view.texts) {
    data.set(key, text.empty() ? mustache::data(false) : mustache::data(Printable(text)));
  }
  for (const auto& [key, views] : view.lists) {
    mustache::data list(mustache::data::type::list);
    for (const View& element : views) list.push_back(Convert(element));
    data.set(key, list);
    data.set("has_" + key, !views.empty());
  }
  return data;
}

}  // namespace

std::string Render(std::string_view name, const View& view) {
  mustache::data data = Convert(view);
  for (const Resource& file : ListResources(kFolder)) {
    data.set(std::string(file.name.substr(kFolder.size())),
             mustache::partial([file] { return std::string(file.content); }));
  }
  mustache::mustache page(fmt::format("{{{{>{}}}}}", name));
  std::string text = page.render(data);
  CHECK(page.is_valid());
  return text;
}

}  // namespace ctxfuzz
