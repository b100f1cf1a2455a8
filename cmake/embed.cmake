# Writes OUTPUT, a C++ file that defines AllResources() with the bytes of FILES.
set(rows "")
foreach(name IN LISTS FILES)
  file(READ "${name}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND rows "      {\"${name}\", \"${escaped}\"sv},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"base/resources.h\"

std::span<const ctxfuzz::Resource> ctxfuzz::AllResources() {
  using namespace std::string_view_literals;
  static const std::vector<Resource> kResources = {
${rows}  };
  return kResources;
}
")
