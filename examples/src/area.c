#include "shapes.h"

#include <stdio.h>

int main(void) {
    printf("A circle of radius 2 has an area of %.2f\n", circle_area(2));
}
