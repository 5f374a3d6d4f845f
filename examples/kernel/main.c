// Calls the kernel that pool-compile makes of layer.mlir:
//
//   pool-compile layer.mlir -o downsample.o --symbol downsample
//       --header downsample.h
//   cc -I. main.c downsample.o -lm

#include "downsample.h"

#include <stdint.h>
#include <stdio.h>

int main(void) {
  const int8_t image[4][4] = {
      {1, 2, -1, -2}, {3, 4, -3, -4}, {127, 127, 0, 0}, {127, 127, 0, 1}};
  int8_t pooled[2][2];
  if (downsample(&image[0][0], &pooled[0][0]) != 0)
    return 1;
  for (int row = 0; row < 2; ++row)
    printf("%d %d\n", pooled[row][0], pooled[row][1]);
  return 0;
}
