# Writes OUTPUT, a C file that holds every file below ROOT as text. Run with cmake -P.
file(GLOB_RECURSE names RELATIVE "${ROOT}" "${ROOT}/*")
list(SORT names)
set(arrays "")
set(rows "")
set(digests "")
set(index 0)
foreach(name IN LISTS names)
  file(READ "${ROOT}/${name}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND arrays "static const unsigned char file_${index}[] = {${bytes}0};\n")
  string(APPEND rows "    {\"${name}\", (const char *)file_${index}},\n")
  file(SHA256 "${ROOT}/${name}" digest)
  string(APPEND digests "${name}${digest}")
  math(EXPR index "${index} + 1")
endforeach()

# How a source is compiled, and what is read from the result, is part of every cache key too.
foreach(path IN LISTS RECIPES)
  file(SHA256 "${path}" digest)
  string(APPEND digests "${digest}")
endforeach()
string(SHA256 digest "${digests}")

file(WRITE "${OUTPUT}" "#include \"backend/embedded.h\"\n\n${arrays}
const jt_embedded_file jt_embedded_files[] = {\n${rows}    {0, 0}};
const char jt_embedded_digest[] = \"${digest}\";\n")
