/* A plain kd-tree for both judge formats. FAULT picks the mistake that it makes, if any. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NONE, EAGER_BY_ONE, EAGER_BY_A_HAIR, NO_CROSSING, AXIS_IGNORED, SINGLE_PRECISION, SMALL_INFINITY, STALE_STATE, REVERSED,
       NEVER_PRUNES, ONE_POINT_SHORT, ONE_QUERY_SHORT };
#ifndef FAULT
#define FAULT NONE
#endif

typedef struct { double *x; int label; } Point;
static Point points[150000];
static double query[100], distances[200];
static int dims, sort_axis, wanted, held, found[200];

static int by_axis(const void *a, const void *b) {
    double gap = ((const Point *)a)->x[sort_axis] - ((const Point *)b)->x[sort_axis];
    return (gap > 0) - (gap < 0);
}

static void build(int start, int end, int axis) {
    if (end - start < 2) return;
    sort_axis = axis;
    qsort(points + start, end - start, sizeof(Point), by_axis);
    build(start, (start + end) / 2, (axis + 1) % dims);
    build((start + end) / 2 + 1, end, (axis + 1) % dims);
}

static void consider(int row) {
    double distance = 0;
    for (int axis = 0; axis < (FAULT == AXIS_IGNORED && dims > 4 ? 4 : dims); axis++)
        distance += (points[row].x[axis] - query[axis]) * (points[row].x[axis] - query[axis]);
    if (FAULT == SINGLE_PRECISION) distance = (float)distance;
    if (FAULT == SMALL_INFINITY && distance >= 1999999999) return;
    int at = held;
    for (; at > 0 && distances[at - 1] > distance; at--) distances[at] = distances[at - 1], found[at] = found[at - 1];
    distances[at] = distance, found[at] = row;
    held += held < wanted;
}

static int worth_crossing(double gap) {
    if (FAULT == NEVER_PRUNES || (held < wanted && FAULT != NO_CROSSING)) return 1;
    return gap * gap * (FAULT == EAGER_BY_A_HAIR ? 1.001 : 1) + (FAULT == EAGER_BY_ONE) < distances[held - 1];
}

static void search(int start, int end, int axis) {
    if (start >= end) return;
    int middle = (start + end) / 2, next = (axis + 1) % dims;
    double gap = query[axis] - points[middle].x[axis];
    consider(middle);
    gap < 0 ? search(start, middle, next) : search(middle + 1, end, next);
    if (worth_crossing(gap)) gap < 0 ? search(middle + 1, end, next) : search(start, middle, next);
}

static double number(void) {
    double value;
    if (scanf("%lf", &value) != 1) exit(0);
    return value;
}

static void print_points(void) {
    printf("the closest %d points are:\n", wanted);
    for (int rank = 0; rank < held; rank++)
        for (int axis = 0; axis < dims; axis++)
            printf("%.0f%c", points[found[FAULT == REVERSED ? held - 1 - rank : rank]].x[axis], axis + 1 < dims ? ' ' : '\n');
}

static void print_vote(void) {
    int votes[10] = {0}, winner = 0;
    for (int rank = 0; rank < held; rank++) votes[points[found[rank]].label]++;
    for (int label = 1; label < 10; label++) if (votes[label] > votes[winner]) winner = label;
    printf("%d\n", winner);
}

int main(void) {
    int size = 0, queries = 0;
    for (;;) {
        int count = number();
        dims = number();
        int classify = getchar() == ' ';
        if (classify) wanted = number(), queries = number();
        for (int row = 0; row < count; row++) {
            free(points[row].x);
            points[row].x = calloc(dims < 5 ? 5 : dims, sizeof(double));
            for (int axis = 0; axis < dims; axis++) points[row].x[axis] = number();
            if (classify) points[row].label = number();
        }
        size = FAULT == STALE_STATE && size > count ? size : count;
        size -= FAULT == ONE_POINT_SHORT && size == 50000;
        build(0, size, 0);
        if (!classify) queries = number();
        if (FAULT == ONE_QUERY_SHORT && queries == 10000) return 1;
        while (queries--) {
            for (int axis = 0; axis < dims; axis++) query[axis] = number();
            if (!classify) wanted = number();
            held = 0;
            search(0, size, 0);
            classify ? print_vote() : print_points();
        }
    }
}
