//===- harness.c - Timing loop, stack gauge and streaming floor -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/// A call of a function that takes only pointers and integers. C's calling
/// conventions let the callee ignore the arguments that it does not have.
typedef struct {
  int (*function)(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t,
                  intptr_t, intptr_t);
  intptr_t arguments[8];
} Call;

/// Makes the calls in order. Returns nonzero if any of them did.
int runCalls(const Call *calls, size_t count) {
  int status = 0;
  for (const Call *call = calls; call != calls + count; ++call) {
    const intptr_t *a = call->arguments;
    status |= call->function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
  }
  return status;
}

static int64_t getNanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/// Returns the nanoseconds that `repeats` runs take.
int64_t timeCalls(const Call *calls, size_t count, size_t repeats) {
  int64_t start = getNanoseconds();
  while (repeats--)
    runCalls(calls, count);
  return getNanoseconds() - start;
}

typedef struct {
  const Call *calls;
  size_t count;
  const unsigned char *frame;
} StackProbe;

static void *runProbe(void *argument) {
  StackProbe *probe = argument;
  probe->frame = __builtin_frame_address(0);
  runCalls(probe->calls, probe->count);
  return NULL;
}

/// Runs the calls on a painted stack, and returns how many bytes deep they
/// wrote, or -1.
int64_t measureStack(const Call *calls, size_t count) {
  enum { StackBytes = 16 << 20, Paint = 0xA5 };
  unsigned char *stack = aligned_alloc(1 << 16, StackBytes);
  if (!stack)
    return -1;
  memset(stack, Paint, StackBytes);

  StackProbe probe = {calls, count, NULL};
  pthread_attr_t attributes;
  pthread_t thread;
  int64_t depth = -1;
  pthread_attr_init(&attributes);
  if (!pthread_attr_setstack(&attributes, stack, StackBytes) &&
      !pthread_create(&thread, &attributes, runProbe, &probe) &&
      !pthread_join(thread, NULL)) {
    const unsigned char *deepest = stack;
    while (*deepest == Paint)
      ++deepest;
    depth = probe.frame - deepest;
  }
  pthread_attr_destroy(&attributes);
  free(stack);
  return depth;
}

typedef unsigned char Line __attribute__((vector_size(64)));

/// Reads every byte of `input` and writes every byte of `output`, which are
/// both aligned to a line. It alternates between the two, `readLines` and
/// `writeLines` at a time; `readLines` is a multiple of 4. Returns 0.
int stream(const Line *input, size_t inputBytes, Line *output,
           size_t outputBytes, size_t readLines, size_t writeLines) {
  const Line *inputEnd = input + inputBytes / (4 * sizeof(Line)) * 4;
  Line *outputEnd = output + outputBytes / sizeof(Line);
  Line a = {0}, b = {0}, c = {0}, d = {0};
  while (input != inputEnd || output != outputEnd) {
    size_t left = inputEnd - input;
    const Line *readEnd = input + (readLines < left ? readLines : left);
    for (; input != readEnd; input += 4) {
      a ^= input[0];
      b ^= input[1];
      c ^= input[2];
      d ^= input[3];
    }
    left = outputEnd - output;
    Line *writeEnd = output + (writeLines < left ? writeLines : left);
    for (Line line = a ^ b ^ c ^ d; output != writeEnd; ++output)
      *output = line;
  }

  Line tail[4] = {{0}};
  memcpy(tail, input, inputBytes % sizeof(tail));
  Line all = a ^ b ^ c ^ d ^ tail[0] ^ tail[1] ^ tail[2] ^ tail[3];
  memcpy(output, &all, outputBytes % sizeof(Line));
  // Something must depend on every load, or the compiler may drop it.
  unsigned char checksum = __builtin_reduce_xor(all);
  if (outputBytes)
    ((unsigned char *)output)[(ptrdiff_t)(outputBytes % sizeof(Line)) - 1] =
        checksum;
  return 0;
}
