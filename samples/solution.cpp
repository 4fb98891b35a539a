// A plain solution of HDU 4347, to try `knn judge` on. It is right, but too slow for large tests.
#include <algorithm>
#include <cstdio>
#include <vector>

int main() {
    int n, dims, queries;
    while (std::scanf("%d %d", &n, &dims) == 2) {
        std::vector<long long> points(n * dims), query(dims);
        for (long long &x : points) std::scanf("%lld", &x);
        std::scanf("%d", &queries);
        while (queries--) {
            int m;
            for (long long &x : query) std::scanf("%lld", &x);
            std::scanf("%d", &m);
            std::vector<std::pair<long long, int>> ranked(n);
            for (int row = 0; row < n; row++) {
                ranked[row].second = row;
                for (int axis = 0; axis < dims; axis++) {
                    long long gap = points[row * dims + axis] - query[axis];
                    ranked[row].first += gap * gap;
                }
            }
            std::sort(ranked.begin(), ranked.end());
            std::printf("the closest %d points are:\n", m);
            for (int rank = 0; rank < m; rank++)
                for (int axis = 0; axis < dims; axis++)
                    std::printf("%lld%c", points[ranked[rank].second * dims + axis], axis + 1 < dims ? ' ' : '\n');
        }
    }
}
