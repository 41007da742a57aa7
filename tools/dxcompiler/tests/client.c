/* A client of DXC's interface, in C. It compiles a file, or loads a container, and prints all of its reflection.
 *
 *   client LIBRARY FILE [ARGUMENT...]
 *
 * It declares the interface for itself, by the positions of methods, so that it runs against DXC's library too. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

typedef uint32_t u32;
typedef struct { u32 a; uint16_t b, c; uint8_t d[8]; } Guid;
typedef struct { const void *start; size_t size; u32 encoding; } Buffer;
typedef struct Object { void *(**methods)(); } *Object;

#define CALL(object, index, ...) ((object)->methods[index]((object), ##__VA_ARGS__))
#define NUMBER(object, index, ...) ((u32)(uintptr_t)CALL(object, index, ##__VA_ARGS__))
#define CHECK(status) do { if ((status) != 0) { printf("failed: %s\n", #status); exit(2); } } while (0)

static const Guid COMPILER = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}},
  UTILS = {0x6245d6af, 0x66e0, 0x48fd, {0x80, 0xb4, 0x4d, 0x27, 0x17, 0x96, 0x74, 0x8c}},
  I_COMPILER = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}},
  I_UTILS = {0x4605c4cb, 0x2019, 0x492a, {0xad, 0xa4, 0x65, 0xf2, 0x0b, 0xb7, 0xd6, 0x7f}},
  I_RESULT = {0x58346cda, 0xdde7, 0x4497, {0x94, 0x61, 0x6f, 0x87, 0xaf, 0x5e, 0x06, 0x59}},
  I_BLOB = {0x8ba5fb08, 0x5195, 0x40e2, {0xac, 0x58, 0x0d, 0x98, 0x9c, 0x3a, 0x01, 0x02}},
  I_UTF8 = {0x3da636c9, 0xba71, 0x4024, {0xa3, 0x01, 0x30, 0xcb, 0xf1, 0x25, 0x30, 0x5b}},
  I_SHADER = {0x5a58797d, 0xa72c, 0x478d, {0x8b, 0xa2, 0xef, 0xc6, 0xb0, 0xef, 0xe8, 0x8e}},
  I_LIBRARY = {0x8e349d19, 0x54db, 0x4a56, {0x9d, 0xc9, 0x11, 0x9d, 0x87, 0xbd, 0xb8, 0x04}};

static void print(const char *kind, const char *name, const u32 *numbers, int count) {
  printf("%s %s", kind, name ? name : "-");
  while (count--) printf(" %d", *numbers++);
  printf("\n");
}

static void print_type(Object type) {
  struct { u32 numbers[7]; const char *name; } description;
  CHECK(NUMBER(type, 0, &description));
  print("    type", description.name, description.numbers, 7);
  for (u32 index = 0; index < description.numbers[5]; index++) {
    printf("    member %s\n", (char *)CALL(type, 3, index));
    print_type(CALL(type, 1, index));
  }
}

/* `first` is the position of GetConstantBufferByIndex, which the same two methods follow in shaders and functions. */
static void print_resources(Object owner, int first, u32 buffers, u32 bindings) {
  for (u32 index = 0; index < buffers; index++) {
    Object buffer = CALL(owner, first, index);
    struct { const char *name; u32 numbers[4]; } description;
    CHECK(NUMBER(buffer, 0, &description));
    print("buffer", description.name, description.numbers, 4);
    for (u32 member = 0; member < description.numbers[1]; member++) {
      Object variable = CALL(buffer, 1, member);
      struct { const char *name; u32 numbers[3]; void *value; u32 slots[4]; } description;
      CHECK(NUMBER(variable, 0, &description));
      CHECK(CALL(variable, 2) != buffer);
      print("  variable", description.name, description.numbers, 3);
      print_type(CALL(variable, 1));
    }
  }
  char unused[64];
  CHECK(NUMBER((Object)CALL(owner, first + 1, "no such buffer"), 0, unused) == 0);
  for (u32 index = 0; index < bindings; index++) {
    struct { const char *name; u32 numbers[9]; } description;
    CHECK(NUMBER(owner, first + 2, index, &description));
    print("binding", description.name, description.numbers, 9);
  }
}

static void print_shader(Object shader) {
  struct { u32 version; const char *creator; u32 numbers[36]; } description;
  CHECK(NUMBER(shader, 3, &description));
  printf("shader %x\n", description.version);
  print("counts", NULL, description.numbers, 36);
  print_resources(shader, 4, description.numbers[1], description.numbers[2]);
  const char *kinds[] = {"input", "output", "patch"};
  u32 counts[] = {description.numbers[3], description.numbers[4], description.numbers[27]}, threads[3];
  for (int kind = 0; kind < 3; kind++) {
    for (u32 index = 0; index < counts[kind]; index++) {
      struct { const char *name; u32 numbers[4]; uint8_t masks[2]; u32 stream, precision; } row;
      CHECK(NUMBER(shader, 7 + kind, index, &row));
      print(kinds[kind], row.name, row.numbers, 4);
      printf("  masks %x %x stream %u precision %u\n", row.masks[0], row.masks[1], row.stream, row.precision);
    }
  }
  CALL(shader, 20, threads, threads + 1, threads + 2);
  print("threads", NULL, threads, 3);
  printf("primitive %u per-sample %u requires %p\n", NUMBER(shader, 16), NUMBER(shader, 17), CALL(shader, 21));
}

static void print_library(Object library) {
  struct { const char *creator; u32 flags, functions; } description;
  CHECK(NUMBER(library, 3, &description));
  for (u32 index = 0; index < description.functions; index++) {
    Object function = CALL(library, 4, index);
    struct {
      u32 version; const char *creator; u32 numbers[25]; void *requirements; const char *name;
      int parameter_count; _Bool properties[3];
      uint64_t guard; /* The first bytes after D3D12_FUNCTION_DESC. */
    } description = {.guard = UINT64_MAX};
    CHECK(NUMBER(function, 0, &description));
    CHECK(description.guard != UINT64_MAX);
    printf("function %s %x requires %p\n", description.name, description.version, description.requirements);
    print_resources(function, 1, description.numbers[1], description.numbers[2]);
  }
}

static Buffer contents(Object blob) { return (Buffer){CALL(blob, 3), (size_t)CALL(blob, 4), 0}; }

int main(int count, char **arguments) {
  void *library = count < 3 ? NULL : dlopen(arguments[1], RTLD_NOW);
  CHECK(library == NULL);
  u32 (*create)(const Guid *, const Guid *, Object *) = dlsym(library, "DxcCreateInstance");
  wchar_t **wide = calloc(count, sizeof *wide);
  for (int index = 2; index < count; index++) {
    size_t length = strlen(arguments[index]) + 1;
    mbstowcs(wide[index] = calloc(length, sizeof(wchar_t)), arguments[index], length);
  }

  Object utils, blob, reflection;
  CHECK(create(&UTILS, &I_UTILS, &utils));
  CHECK(NUMBER(utils, 7, wide[2], NULL, &blob));
  Buffer buffer = contents(blob);
  if (count > 3) {
    Object compiler, handler, result, errors;
    u32 status;
    CHECK(create(&COMPILER, &I_COMPILER, &compiler));
    CHECK(NUMBER(utils, 9, &handler));
    CHECK(NUMBER(compiler, 3, &buffer, wide + 2, count - 2, handler, &I_RESULT, &result));
    CHECK(NUMBER(result, 3, &status));
    CHECK(NUMBER(result, 7, 2, &I_UTF8, &errors, NULL));
    printf("%.*s", (int)NUMBER(errors, 7), (char *)CALL(errors, 6));
    if (status != 0) return 1;
    printf("has object %u, pdb %u, hash %u\n", NUMBER(result, 6, 1), NUMBER(result, 6, 3), NUMBER(result, 6, 4));
    CHECK(NUMBER(blob, 2));
    CHECK(NUMBER(result, 7, 8, &I_BLOB, &blob, NULL));
    CALL(errors, 2);
    CHECK(NUMBER(result, 2) + NUMBER(handler, 2) + NUMBER(compiler, 2));
    buffer = contents(blob);
  }
  if (NUMBER(utils, 13, &buffer, &I_LIBRARY, &reflection) == 0) {
    print_library(reflection);
  } else {
    CHECK(NUMBER(utils, 13, &buffer, &I_SHADER, &reflection));
    print_shader(reflection);
  }
  CHECK(NUMBER(reflection, 2) + NUMBER(blob, 2) + NUMBER(utils, 2));
  return 0;
}
