//===- Error.c - Each thread's last error ---------------------------------===//
//
// Plain C11, because exported libraries carry a copy of this file.
//
//===----------------------------------------------------------------------===//

#include "Tile/Runtime/Error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

//===--- Formatting -------------------------------------------------------===//

/// Text that is cut off where its buffer ends. `length` counts all of it.
typedef struct {
  char *buffer;
  size_t bytes, length;
} Text;

static void append(Text *text, const char *format, ...) {
  size_t used = text->length < text->bytes ? text->length : text->bytes;
  va_list values;
  va_start(values, format);
  int added =
      vsnprintf(text->buffer + used, text->bytes - used, format, values);
  va_end(values);
  text->length += added > 0 ? (size_t)added : 0;
}

static void appendDtype(Text *text, int64_t dtype) {
  // By DLPack's type code.
  static const char *const names[] = {
      [0] = "int%u",        [1] = "uint%u",           [2] = "float%u",
      [4] = "bfloat%u",     [5] = "complex%u",        [6] = "bool",
      [8] = "float8_e4m3",  [10] = "float8_e4m3fn",   [11] = "float8_e4m3fnuz",
      [12] = "float8_e5m2", [13] = "float8_e5m2fnuz", [14] = "float8_e8m0fnu"};
  unsigned code = dtype & 0xff, bits = (dtype >> 8) & 0xff,
           lanes = (dtype >> 16) & 0xffff;
  bool isKnown = code < sizeof names / sizeof *names && names[code];
  if (isKnown)
    append(text, names[code], bits);
  else
    append(text, "DLPack type %u of %u bits", code, bits);
  if (lanes != 1)
    append(text, isKnown ? "x%u" : " and %u lanes", lanes);
}

/// Prints one conversion, such as `%lld`, and takes its value from `values`.
/// `vsnprintf` cannot do this, as it leaves no way to read the values after.
static void appendValue(Text *text, const char *conversion, va_list *values) {
  char kind = conversion[strlen(conversion) - 1];
  if (kind == '%')
    append(text, "%%");
  else if (strchr("sp", kind))
    append(text, conversion, va_arg(*values, const char *));
  else if (strchr("efg", kind))
    append(text, conversion, va_arg(*values, double));
  else if (strpbrk(conversion, "ljz"))
    append(text, conversion, va_arg(*values, long long));
  else
    append(text, conversion, va_arg(*values, int));
}

static void appendMessage(Text *text, const char *format, va_list *values) {
  static const char dtype[] = "{dtype}";
  while (*format) {
    char conversion[16] = "";
    size_t length =
        *format == '%' ? 2 + strcspn(format + 1, "%cdiuxXspefg") : 0;
    if (length != 0 && length < sizeof conversion && format[length - 1]) {
      appendValue(text, memcpy(conversion, format, length), values);
    } else if (strncmp(format, dtype, sizeof dtype - 1) == 0) {
      length = sizeof dtype - 1;
      appendDtype(text, va_arg(*values, int64_t));
    } else {
      length = 1 + strcspn(format + 1, "%{");
      append(text, "%.*s", (int)length, format);
    }
    format += length;
  }
}

//===--- Storage ----------------------------------------------------------===//

/// The error is `longError` if that is set. `shortError` then holds its start.
static _Thread_local char shortError[TileShortErrorBytes];
static _Thread_local char *longError;

/// Its destructor frees a thread's `longError` when the thread ends.
static pthread_key_t threadEnd;
static bool hasThreadEnd;

static void freeLongError(void *unused) {
  (void)unused;
  free(longError);
  longError = NULL;
}

static void createThreadEnd(void) {
  hasThreadEnd = pthread_key_create(&threadEnd, freeLongError) == 0;
}

/// A thread that ends after this code is unloaded must not call into it.
__attribute__((destructor)) static void deleteThreadEnd(void) {
  if (hasThreadEnd)
    pthread_key_delete(threadEnd);
}

/// Memory for this thread's `longError`, or null.
static char *allocateLongError(size_t bytes) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, createThreadEnd);
  bool willBeFreed =
      hasThreadEnd && pthread_setspecific(threadEnd, &threadEnd) == 0;
  return willBeFreed ? malloc(bytes) : NULL;
}

int32_t TileFail(const char *format, ...) {
  // Built apart, because a value may be the previous error.
  char start[TileShortErrorBytes];
  start[0] = '\0';
  Text text = {start, sizeof start, 0};
  va_list values;
  va_start(values, format);
  appendMessage(&text, format, &values);
  va_end(values);

  size_t bytes = text.length + 1;
  char *whole = bytes > sizeof start ? allocateLongError(bytes) : NULL;
  if (whole) {
    va_start(values, format);
    appendMessage(&(Text){whole, bytes, 0}, format, &values);
    va_end(values);
  }
  strcpy(shortError, start);
  free(longError);
  longError = whole;
  return -1;
}

const char *TileLastError(void) { return longError ? longError : shortError; }

void TileClearError(void) {
  shortError[0] = '\0';
  if (longError)
    freeLongError(NULL);
}

int32_t TileEnsureError(int32_t status) {
  if (status == 0)
    return 0;
  return shortError[0] ? -1
                       : TileFail("there is no memory for a kernel's tiles");
}

void TileAbortOnFailure(int32_t status) {
  if (status == 0)
    return;
  fprintf(stderr, "%s\n", TileLastError());
  abort();
}
