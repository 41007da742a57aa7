// A C++ client that uses the library as engines do. It also compiles with DXC's dxcapi.h.
//
//   engine LIBRARY TEST
#include <algorithm>
#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include <dxcapi.h>

#define CHECK(condition) \
  do { if (!(condition)) { printf("line %d: %s\n", __LINE__, #condition); exit(1); } } while (0)

using Arguments = std::vector<LPCWSTR>;

static const GUID COMPILER = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID UTILS = {0x6245d6af, 0x66e0, 0x48fd, {0x80, 0xb4, 0x4d, 0x27, 0x17, 0x96, 0x74, 0x8c}};
static const GUID I_COMPILER = {0x8c210bf3, 0x011f, 0x4422, {0x8d, 0x70, 0x6f, 0x9a, 0xcb, 0x8d, 0xb6, 0x17}};
static const GUID I_COMPILER3 = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID I_UTILS = {0x4605c4cb, 0x2019, 0x492a, {0xad, 0xa4, 0x65, 0xf2, 0x0b, 0xb7, 0xd6, 0x7f}};
static const GUID I_RESULT = {0x58346cda, 0xdde7, 0x4497, {0x94, 0x61, 0x6f, 0x87, 0xaf, 0x5e, 0x06, 0x59}};
static const GUID I_BLOB = {0x8ba5fb08, 0x5195, 0x40e2, {0xac, 0x58, 0x0d, 0x98, 0x9c, 0x3a, 0x01, 0x02}};
static const GUID LINKER = {0xef6a8087, 0xb0ea, 0x4d56, {0x9e, 0x45, 0xd0, 0x7e, 0x1a, 0x8b, 0x78, 0x06}};
static const GUID BUILDER = {0x94134294, 0x411f, 0x4574, {0xb4, 0xd0, 0x87, 0x41, 0xe2, 0x52, 0x40, 0xd2}};
static const GUID PDB_UTILS = {0x54621dfb, 0xf2ce, 0x457e, {0xae, 0x8c, 0xec, 0x35, 0x5f, 0xae, 0xec, 0x7c}};
static const GUID I_LINKER = {0xf1b5be2a, 0x62dd, 0x4327, {0xa1, 0xc2, 0x42, 0xac, 0x1e, 0x1e, 0x78, 0xe6}};
static const GUID I_BUILDER = {0x334b1f50, 0x2292, 0x4b35, {0x99, 0xa1, 0x25, 0x58, 0x8d, 0x8c, 0x17, 0xfe}};
static const GUID I_PDB_UTILS = {0xe6c9647e, 0x9d6a, 0x4c3b, {0xb9, 0x4c, 0x52, 0x4b, 0x5a, 0x6c, 0x34, 0x3d}};
static const uint32_t UTF8 = 65001;
static const std::string SHADER = "#include \"value.h\"\nfloat4 main() : SV_Target { return VALUE; }";

static HRESULT (*create_instance)(const GUID &, const GUID &, void *);
static IDxcCompiler *legacy_compiler;
static IDxcCompiler3 *compiler;
static IDxcUtils *utils;

static IDxcBlobEncoding *create_blob(const std::string &bytes, uint32_t code_page) {
  IDxcBlobEncoding *blob;
  CHECK(utils->CreateBlobFromPinned(bytes.data(), bytes.size(), code_page, &blob) == 0);
  return blob;
}

static struct Handler : IDxcIncludeHandler {
  std::map<std::wstring, std::string> files = {{L"./shaders/value.h", "#define VALUE 1"}, {L"key.bin", "\xFF\xFEkey"}};
  uint32_t code_page = UTF8;
  bool throws = false;
  std::wstring requested_paths;

  HRESULT QueryInterface(const GUID &, void **) override { return -1; }
  ULONG AddRef() override { return 1; }
  ULONG Release() override { return 1; }
  HRESULT LoadSource(LPCWSTR name, IDxcBlob **out) override {
    std::wstring path = name;
#ifdef _WIN32
    // DXC passes the platform's separator, and the tests use slashes.
    CHECK(path.find(L'/') == path.npos);
    std::replace(path.begin(), path.end(), L'\\', L'/');
#endif
    requested_paths += path + L" ";
    if (throws) throw std::runtime_error("archive is closed");
    if (!files.count(path)) return -1;
    *out = create_blob(files[path], code_page);
    return 0;
  }
} handler;

static IDxcResult *compile_source(const std::string &source, Arguments arguments, uint32_t code_page = UTF8) {
  arguments.insert(arguments.begin(), {L"-T", L"ps_6_0", L"shaders/a.hlsl"});
  DxcBuffer buffer = {source.data(), source.size(), code_page};
  IDxcResult *result;
  CHECK(compiler->Compile(&buffer, arguments.data(), arguments.size(), &handler, I_RESULT, (void **)&result) == 0);
  return result;
}

static std::string copy_bytes(IDxcBlob *blob) { return {(char *)blob->GetBufferPointer(), blob->GetBufferSize()}; }

static std::string get_output(IDxcResult *result, DXC_OUT_KIND kind = DXC_OUT_OBJECT) {
  IDxcBlob *blob;
  CHECK(result->HasOutput(kind) && result->GetOutput(kind, I_BLOB, (void **)&blob, nullptr) == 0);
  return copy_bytes(blob);
}

static bool contains(const std::string &text, const std::string &part) { return text.find(part) != text.npos; }

static void test_bool_size() {
  BOOL known[4] = {false, true, true, true};
  uint32_t code_page;
  CHECK(create_blob(SHADER, UTF8)->GetEncoding(known, &code_page) == 0);
  CHECK(known[0] && known[1] && known[2] && known[3] && code_page == UTF8);
}

static void test_float_mode() {
  std::string source = "float4 main() : SV_Target { float zero = 0, tiny = 1e-30f, three = 3;"
                       "return float4(tiny * 1e-10f, 1 / three, 1 / zero, zero / zero); }";
  std::string expected = get_output(compile_source(source, {L"-spirv"}));
  CHECK(!expected.empty());
  fesetround(FE_TOWARDZERO);
#ifdef __x86_64__
  // Enables flush-to-zero and denormals-are-zero, and unmasks every exception.
  unsigned mode = (_mm_getcsr() | 0x8040) & ~0x1FBF;
  _mm_setcsr(mode);
#endif
  CHECK(get_output(compile_source(source, {L"-spirv"})) == expected);
  CHECK(fegetround() == FE_TOWARDZERO);
#ifdef __x86_64__
  CHECK(_mm_getcsr() == mode);
#endif
}

static void test_exception() {
  handler.throws = true;
  fesetround(FE_UPWARD);
  std::string message;
  try {
    compile_source(SHADER, {});
  } catch (const std::runtime_error &error) {
    message = error.what();
  }
  CHECK(message == "archive is closed");
#ifndef _WIN32
  // Under Wine, the rounding mode is lost after an exception, also with Microsoft's library.
  volatile float tiny = 1e-20f;
  CHECK(1 + tiny > 1);
#endif
  handler.throws = false;
  CHECK(contains(get_output(compile_source(SHADER, {})), "DXIL"));
}

static void test_flags() {
  CHECK(contains(get_output(compile_source(SHADER, {L"-setprivate", L"key.bin"})), "\xFF\xFEkey"));
  CHECK(get_output(compile_source(SHADER, {L"-setprivate", L"absent.bin"})).empty());
  CHECK(contains(get_output(compile_source(SHADER, {L"-Fd", L"a.pdb"})), "DXIL"));
  std::string rule = get_output(compile_source(SHADER, {L"-M"}), DXC_OUT_TEXT);
  CHECK(contains(rule, "shaders/a.hlsl: shaders/a.hlsl \\\n shaders/value.h\n"));
#ifdef _WIN32
  const char *remark = "Opening file [.\\shaders\\value.h]";
#else
  const char *remark = "Opening file [./shaders/value.h]";
#endif
  CHECK(contains(get_output(compile_source(SHADER, {L"-H"}), DXC_OUT_REMARKS), remark));
  std::string errors = get_output(compile_source("#error stop", {L"-fdiagnostics-format=msvc"}), DXC_OUT_ERRORS);
  CHECK(contains(errors, "shaders/a.hlsl(1,"));
  errors = get_output(compile_source("#error stop", {L"-encoding", L"wide"}), DXC_OUT_ERRORS);
  CHECK(wcsstr((const wchar_t *)errors.data(), L"a.hlsl:1:2: error:"));
}

static void test_legacy_compile() {
  auto compile_legacy = [](Arguments arguments) {
    IDxcOperationResult *result;
    IDxcBlob *object;
    CHECK(legacy_compiler->Compile(create_blob(SHADER, UTF8), L"shaders/a.hlsl", L"main", L"ps_6_0", arguments.data(),
                                   arguments.size(), nullptr, 0, &handler, &result) == 0);
    CHECK(result->GetResult(&object) == 0 && object->GetBufferSize() > 0);
    return copy_bytes(object);
  };
  CHECK(compile_legacy({L"-E", L"other", L"/Tvs_6_0"}) == compile_legacy({}));
  CHECK(contains(compile_legacy({L"-Zi"}), "ILDB"));
  CHECK(!contains(compile_legacy({L"-Zi", L"-Qstrip_debug"}), "ILDB"));
  CHECK(!contains(get_output(compile_source(SHADER, {L"-Zi"})), "ILDB"));
}

static void test_code_page() {
  CHECK(contains(get_output(compile_source("#error caf\xE9", {}, 1252), DXC_OUT_ERRORS), "café"));
  // In Shift JIS, the second byte of this character is a backslash, which must not continue the comment.
  handler.files[L"./shaders/value.h"] = "// \x95\x5C\n#define VALUE 1";
  handler.code_page = 932;
  CHECK(contains(get_output(compile_source(SHADER, {})), "DXIL"));
}

static void test_include_paths() {
  compile_source("#include \"./a\\b.h\"", {L"-I", L".", L"-I", L"../common//"});
  CHECK(handler.requested_paths == L"./shaders/./a/b.h ./././a/b.h ./../common/./a/b.h ");
}

static void test_extra_warnings() {
  std::string source = "float4 main(float4 a : A) : SV_Target { float x; float y = x; return a; }";
  CHECK(get_output(compile_source(source, {}), DXC_OUT_ERRORS).empty());
  for (LPCWSTR flag : {L"-Wuninitialized", L"-Werror=uninitialized", L"-Wextra", L"-Wall"}) {
    CHECK(contains(get_output(compile_source(source, {flag}), DXC_OUT_ERRORS), "uninitialized"));
  }
}

// Returns the object of a successful operation, or the errors of a failed one.
static std::string get_result(IDxcOperationResult *result, bool expects_success = true) {
  HRESULT status;
  IDxcBlob *object;
  IDxcBlobEncoding *errors;
  CHECK(result->GetStatus(&status) == 0 && (status == 0) == expects_success);
  CHECK(result->GetResult(&object) == 0 && result->GetErrorBuffer(&errors) == 0);
  return copy_bytes(expects_success ? object : errors);
}

static void test_linker() {
  auto compile_library = [](const char *source) {
    return create_blob(get_output(compile_source(source, {L"-T", L"lib_6_3"})), 0);
  };
  IDxcBlob *caller = compile_library("float f(); [shader(\"pixel\")] float shade() : SV_Target { return f(); }");
  IDxcLinker *linker;
  CHECK(create_instance(LINKER, I_LINKER, &linker) == 0);
  CHECK(linker->RegisterLibrary(L"caller", caller) == 0);
  CHECK(linker->RegisterLibrary(L"caller", caller) != 0);
  CHECK(linker->RegisterLibrary(L"text", create_blob(SHADER, 0)) != 0);
  CHECK(linker->RegisterLibrary(L"callee", compile_library("export float f() { return 2; }")) == 0);
  LPCWSTR names[] = {L"caller", L"callee"};
  IDxcOperationResult *result;
  CHECK(linker->Link(L"shade", L"ps_6_3", names, 2, nullptr, 0, &result) == 0);
  CHECK(contains(get_result(result), "PSV0"));
  CHECK(linker->Link(L"shade", L"ps_6_3", names, 1, nullptr, 0, &result) == 0);
  CHECK(contains(get_result(result, false), "undefined reference to function 'f'"));
}

static void test_container_builder() {
  auto to_code = [](const char *name) { return uint32_t(name[0] | name[1] << 8 | name[2] << 16 | name[3] << 24); };
  IDxcContainerBuilder *builder;
  IDxcOperationResult *result;
  CHECK(create_instance(BUILDER, I_BUILDER, &builder) == 0);
  CHECK(builder->Load(create_blob(get_output(compile_source(SHADER, {})), 0)) == 0);
  CHECK(builder->RemovePart(to_code("DXIL")) != 0 && builder->RemovePart(to_code("PRIV")) == HRESULT(0x80AA0012));
  CHECK(builder->RemovePart(to_code("STAT")) == 0);
  CHECK(builder->AddPart(to_code("PRIV"), create_blob("\xFF\xFEkey", 0)) == 0);
  CHECK(builder->SerializeContainer(&result) == 0);
  CHECK(get_result(result) == get_output(compile_source(SHADER, {L"-Qstrip_reflect", L"-setprivate", L"key.bin"})));
  CHECK(builder->AddPart(to_code("RTS0"), create_blob("text", 0)) == 0 && builder->SerializeContainer(&result) == 0);
  CHECK(contains(get_result(result, false), "root signature"));
}

static void test_pdb_utils() {
  IDxcPdbUtils *pdb;
  CHECK(create_instance(PDB_UTILS, I_PDB_UTILS, &pdb) == 0);
  CHECK(pdb->Load(create_blob(SHADER, 0)) != 0);
  CHECK(pdb->Load(create_blob(get_output(compile_source(SHADER, {L"-Zi", L"-DGAIN=2"}), DXC_OUT_PDB), 0)) == 0);
  uint32_t count;
  IDxcBlobEncoding *source;
  IDxcBlob *hash;
  BSTR text;
  auto equals = [&](std::wstring expected) { return text == expected; };
  CHECK(pdb->IsFullPDB() && pdb->GetSourceCount(&count) == 0 && count == 2);
  CHECK(pdb->GetSource(0, &source) == 0 && copy_bytes(source) == SHADER && pdb->GetSource(2, &source) != 0);
  CHECK(pdb->GetMainFileName(&text) == 0 && equals(L"./shaders/a.hlsl"));
  CHECK(pdb->GetDefine(0, &text) == 0 && equals(L"GAIN=2"));
  CHECK(pdb->GetFlag(0, &text) == 0 && equals(L"-Zi"));
  CHECK(pdb->GetTargetProfile(&text) == 0 && equals(L"ps_6_0"));
  CHECK(pdb->GetEntryPoint(&text) == 0 && equals(L"main"));
  CHECK(pdb->GetHash(&hash) == 0 && hash->GetBufferSize() == 20);
}

int main(int count, char **arguments) {
  CHECK(count == 3);
#ifdef _WIN32
  create_instance = (decltype(create_instance))GetProcAddress(LoadLibraryA(arguments[1]), "DxcCreateInstance");
#else
  create_instance = (decltype(create_instance))dlsym(dlopen(arguments[1], RTLD_NOW), "DxcCreateInstance");
#endif
  CHECK(create_instance);
  CHECK(create_instance(COMPILER, I_COMPILER, &legacy_compiler) == 0);
  CHECK(create_instance(COMPILER, I_COMPILER3, &compiler) == 0);
  CHECK(create_instance(UTILS, I_UTILS, &utils) == 0);
  const std::map<std::string, void (*)()> tests = {
      {"bool_size", test_bool_size}, {"float_mode", test_float_mode},         {"exception", test_exception},
      {"flags", test_flags},         {"legacy_compile", test_legacy_compile}, {"code_page", test_code_page},
      {"include_paths", test_include_paths}, {"extra_warnings", test_extra_warnings},
      {"linker", test_linker}, {"container_builder", test_container_builder}, {"pdb_utils", test_pdb_utils},
  };
  tests.at(arguments[2])();
}
