/* An adapter for mlcanon. Replace the bodies with calls to your library, and add other ids.
 * `mlcanon list` names the ids, and `mlcanon show ID` gives the inputs, outputs and conventions
 * of one. mlcanon.h lists an offer's options, and says how to decline a case. */
#include <math.h>

#include "mlcanon.h"

static double squared_distance(const double *x, const double *z, size_t d) {
    double sum = 0;
    for (size_t j = 0; j < d; j++) sum += (x[j] - z[j]) * (x[j] - z[j]);
    return sum;
}

static size_t nearest(const double *x, const double *centers, size_t clusters, size_t d) {
    size_t best = 0;
    double least = INFINITY;
    for (size_t k = 0; k < clusters; k++) {
        double distance = squared_distance(x, centers + k * d, d);
        if (distance < least) least = distance, best = k;
    }
    return best;
}

/* A formula has one output, with no name. */
static void rbf(void) {
    mlc_array X = mlc_input("X"), Z = mlc_input("Z");
    size_t n = X.shape[0], m = Z.shape[0], d = X.shape[1];
    double gamma = mlc_number("gamma"), *value = mlc_matrix(NULL, n, m);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < m; j++)
            value[i * m + j] = exp(-gamma * squared_distance(X.data + i * d, Z.data + j * d, d));
}

/* A problem gives any of its outputs, by name. */
static void kmeans(void) {
    mlc_array X = mlc_input("X"), start = mlc_input("centers"), query = mlc_input("query");
    const double *weights = mlc_given("sample_weight") ? mlc_input("sample_weight").data : NULL;
    size_t n = X.shape[0], d = X.shape[1], clusters = start.shape[0], m = query.shape[0];
    double *centers = mlc_matrix("centers", clusters, d), *sums = mlc_alloc(d, sizeof *sums);
    double *assignment = mlc_vector("assignment", n), *labels = mlc_vector("labels", m);

    for (size_t i = 0; i < start.size; i++) centers[i] = start.data[i];
    for (int step = 0; step < 1000; step++) {
        int moved = step == 0;
        for (size_t i = 0; i < n; i++) {
            double k = nearest(X.data + i * d, centers, clusters, d);
            moved |= k != assignment[i];
            assignment[i] = k;
        }
        if (!moved) break;
        for (size_t k = 0; k < clusters; k++) {
            double total = 0;
            for (size_t j = 0; j < d; j++) sums[j] = 0;
            for (size_t i = 0; i < n; i++) {
                if (assignment[i] != k) continue;
                double weight = weights ? weights[i] : 1;
                for (size_t j = 0; j < d; j++) sums[j] += weight * X.data[i * d + j];
                total += weight;
            }
            for (size_t j = 0; j < d && total > 0; j++) centers[k * d + j] = sums[j] / total;
        }
    }
    for (size_t i = 0; i < m; i++) labels[i] = nearest(query.data + i * d, centers, clusters, d);
}

/* Listing an optional input has it tested. */
static const mlc_offer offers[] = {
    {.id = "kernel.rbf", .run = rbf},
    {.id = "kmeans.fit", .run = kmeans, .inputs = {"sample_weight"}},
};

int main(void) { return mlc_serve("mylib", "0.1", offers, sizeof offers / sizeof *offers); }
