#include "workloads.h"

// A quarter turn about x and a step along it. Its inverses are exact, so results can be checked.
static const Transform SCREW = {{1, 0, 0, 1, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1}};

void fill_bodies(bodies *source) {
    for (size_t i = 0; i < BODIES; i++) {
        source->transforms[i] = SCREW;
        source->positions[i] = (Position){1, 0, 0};
        source->rotations[i] = (Rotation){1, 0, 0};
        source->velocities[i] = (Velocity){1, 2, 3};
    }
}

// The determinant of what is left without one row and one column.
LS_INLINE float minor_of(const float *cells, size_t row, size_t column) {
    const float *top = cells + (row == 0 ? 4 : 0), *middle = cells + (row <= 1 ? 8 : 4);
    const float *bottom = cells + (row <= 2 ? 12 : 8);
    size_t a = column == 0 ? 1 : 0, b = column <= 1 ? 2 : 1, c = column <= 2 ? 3 : 2;
    return top[a] * (middle[b] * bottom[c] - middle[c] * bottom[b]) -
           top[b] * (middle[a] * bottom[c] - middle[c] * bottom[a]) +
           top[c] * (middle[a] * bottom[b] - middle[b] * bottom[a]);
}

LS_INLINE Transform inverse_of(const Transform *matrix) {
    Transform adjugate;
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; i++) {
        float minor = minor_of(matrix->cells, i % 4, i / 4);
        adjugate.cells[i] = (i % 4 + i / 4) % 2 ? -minor : minor;
    }
    float determinant = 0;
    for (size_t i = 0; i < 4; i++)
        determinant += matrix->cells[i] * adjugate.cells[4 * i];
    float scale = 1 / determinant;
    for (size_t i = 0; i < 16; i++)
        adjugate.cells[i] *= scale;
    return adjugate;
}

void invert_and_apply(Transform *transform, Position *position) {
    Transform matrix = *transform;
    for (int i = 0; i < INVERSIONS; i++)
        matrix = inverse_of(&matrix);
    float moved[3];
    for (size_t i = 0; i < 3; i++) {
        const float *row = matrix.cells + 4 * i;
        moved[i] = row[0] * position->x + row[1] * position->y + row[2] * position->z + row[3];
    }
    *transform = matrix;
    *position = (Position){moved[0], moved[1], moved[2]};
}
