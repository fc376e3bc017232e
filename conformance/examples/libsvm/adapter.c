/* LIBSVM as a target. It reports rho and the signed coefficients as the model holds them, and
 * declares those conventions. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <svm.h>

#include "mlcanon.h"

typedef struct svm_node node;

/* Features are numbered from 1, and the index -1 ends a row. */
static node **sparse_rows(mlc_array X) {
    size_t n = X.shape[0], d = X.shape[1];
    node **rows = mlc_alloc(n, sizeof *rows);
    for (size_t i = 0; i < n; i++) {
        rows[i] = mlc_alloc(d + 1, sizeof(node));
        for (size_t j = 0; j < d; j++) rows[i][j] = (node){(int)j + 1, X.data[i * d + j]};
        rows[i][d].index = -1;
    }
    return rows;
}

static struct svm_parameter kernel_named(const char *name) {
    struct svm_parameter kernel = {.kernel_type = LINEAR};
    if (strcmp(name, "linear") == 0) return kernel;
    kernel.gamma = mlc_number("gamma");
    kernel.kernel_type = strcmp(name, "rbf") == 0 ? RBF : POLY;
    if (kernel.kernel_type == POLY) {
        kernel.coef0 = mlc_number("coef0");
        kernel.degree = (int)mlc_number("degree");
    }
    return kernel;
}

/* Kernels. The library keeps them private, but one is the prediction of a regression model that
 * has a single support vector with the coefficient 1. */

static void kernel_matrix(const char *name) {
    mlc_array X = mlc_input("X"), Z = mlc_input("Z");
    size_t n = X.shape[0], m = Z.shape[0];
    node **x = sparse_rows(X), **z = sparse_rows(Z);
    double one = 1, *coefficients = &one, rho = 0, *value = mlc_matrix(NULL, n, m);
    struct svm_model model = {
        .param = kernel_named(name), .nr_class = 2, .l = 1, .sv_coef = &coefficients, .rho = &rho};
    model.param.svm_type = EPSILON_SVR;
    for (size_t i = 0; i < n; i++) {
        model.SV = &x[i];
        for (size_t j = 0; j < m; j++) value[i * m + j] = svm_predict(&model, z[j]);
    }
}

static void linear(void) { kernel_matrix("linear"); }
static void polynomial(void) { kernel_matrix("polynomial"); }
static void rbf(void) { kernel_matrix("rbf"); }

/* Prediction from a given model, with a precomputed kernel. There a support vector is only its
 * number, and a query holds its kernel values at those numbers. */

static void predict(double *decision, double *labels) {
    mlc_array cross = mlc_input("cross");
    const double *y = mlc_input("y").data, *alpha = mlc_input("alpha").data;
    size_t n = cross.shape[0], m = cross.shape[1];
    node **vectors = mlc_alloc(n, sizeof *vectors), *query = mlc_alloc(n + 2, sizeof *query);
    double *coefficients = mlc_alloc(n, sizeof *coefficients), rho = mlc_number("b");
    int classes[] = {1, -1}, counts[] = {0, 0}, kept = 0;
    for (int k = 0; k < 2; k++)
        for (size_t i = 0; i < n; i++) {
            if (y[i] != classes[k]) continue;
            vectors[kept] = mlc_alloc(1, sizeof(node));
            vectors[kept]->value = i + 1;
            coefficients[kept++] = alpha[i] * y[i];
            counts[k]++;
        }
    struct svm_model model = {.param = {.svm_type = C_SVC, .kernel_type = PRECOMPUTED},
                              .nr_class = 2, .l = kept, .SV = vectors, .sv_coef = &coefficients,
                              .rho = &rho, .label = classes, .nSV = counts};
    query[n + 1].index = -1;
    for (size_t j = 0; j < m; j++) {
        for (size_t i = 0; i < n; i++) query[i + 1] = (node){(int)i + 1, cross.data[i * m + j]};
        labels[j] = svm_predict_values(&model, query, &decision[j]);
    }
}

static void decide(void) {
    size_t m = mlc_input("cross").shape[1];
    predict(mlc_vector(NULL, m), mlc_alloc(m, sizeof(double)));
}

static void classify(void) {
    size_t m = mlc_input("cross").shape[1];
    predict(mlc_alloc(m, sizeof(double)), mlc_vector(NULL, m));
}

/* Training. The library stops after so many steps, and says so only in its progress report. */

static int steps;

static void count_steps(const char *progress) {
    sscanf(progress, " optimization finished, #iter = %d", &steps);
}

/* NULL where the case is declined, or the library refuses the settings. */
static struct svm_model *trained(struct svm_parameter settings, double C, double *y) {
    mlc_array X = mlc_input("X");
    if (X.shape[0] > 72 && (X.shape[0] > 1000 || (C > 100 && isfinite(C)))) {
        mlc_unsupported("at this eps it can take minutes, and it has no setting to stop sooner");
        return NULL;
    }
    struct svm_problem problem = {(int)X.shape[0], y, sparse_rows(X)};
    settings.C = C;
    settings.cache_size = 1;
    settings.eps = 1e-5;
    settings.shrinking = 1;
    const char *refusal = svm_check_parameter(&problem, &settings);
    if (refusal) {
        mlc_error(refusal);
        return NULL;
    }
    struct svm_model *model = svm_train(&problem, &settings);
    if (steps < 10000000) return model;
    svm_free_and_destroy_model(&model);
    mlc_unsupported("LIBSVM does not finish in ten million steps");
    return NULL;
}

/* `negative` is the label that the library is given for the class -1. */
static void train(struct svm_parameter settings, double C, double negative) {
    mlc_array y = mlc_input("y"), query = mlc_input("query");
    size_t n = y.size, m = query.shape[0];
    for (size_t i = 0; i < n; i++)
        if (y.data[i] < 0) y.data[i] = negative;
    settings.svm_type = C_SVC;
    struct svm_model *model = trained(settings, C, y.data);
    if (!model) return;

    double *alpha = mlc_vector("alpha", n);
    double *decision = mlc_vector("decision", m), *labels = mlc_vector("labels", m);
    node **rows = sparse_rows(query);
    /* A coefficient is alpha times y only where the labels are -1 and +1. */
    for (int s = 0; s < model->l; s++) {
        double coefficient = model->sv_coef[0][s];
        alpha[model->sv_indices[s] - 1] = negative == -1 ? coefficient : fabs(coefficient);
    }
    *mlc_scalar("b") = model->rho[0];
    for (size_t j = 0; j < m; j++)
        labels[j] = svm_predict_values(model, rows[j], &decision[j]) == negative ? -1 : 1;
    svm_free_and_destroy_model(&model);
}

static void fit(void) { train(kernel_named(mlc_word("kernel")), mlc_number("C"), -1); }
static void fit_zero_one(void) { train(kernel_named(mlc_word("kernel")), mlc_number("C"), 0); }
static void fit_hard(void) { train(kernel_named("linear"), INFINITY, -1); }

static void fit_regression(void) {
    mlc_array y = mlc_input("y"), query = mlc_input("query");
    struct svm_parameter settings = kernel_named(mlc_word("kernel"));
    settings.svm_type = EPSILON_SVR;
    settings.p = mlc_number("epsilon");
    struct svm_model *model = trained(settings, mlc_number("C"), y.data);
    if (!model) return;

    double *alpha = mlc_vector("alpha", y.size);
    double *predictions = mlc_vector("predictions", query.shape[0]);
    node **rows = sparse_rows(query);
    for (int s = 0; s < model->l; s++) alpha[model->sv_indices[s] - 1] = model->sv_coef[0][s];
    *mlc_scalar("b") = model->rho[0];
    for (size_t j = 0; j < query.shape[0]; j++) predictions[j] = svm_predict(model, rows[j]);
    svm_free_and_destroy_model(&model);
}

/* The solver caches the kernel in float32, which bounds its accuracy whatever `eps` is.
 * Of the labels -1 and +1 it takes +1 as positive, and of any other two the first that it sees. */
static const mlc_offer offers[] = {
    {.id = "kernel.linear", .run = linear},
    {.id = "kernel.polynomial", .run = polynomial},
    {.id = "kernel.rbf", .run = rbf},
    {.id = "svm.decision", .run = decide, .conventions = {"b is rho"}},
    {.id = "svm.classify", .run = classify, .conventions = {"b is rho"}},
    {.id = "svm.fit", .run = fit, .conventions = {"b is rho", "alpha times y"}, .tolerance = 1e-3},
    {.id = "svm.fit", .run = fit_zero_one, .label = "zero-one",
     .conventions = {"b is rho", "first label positive"}, .tolerance = 1e-3},
    {.id = "svm.fit_hard", .run = fit_hard, .conventions = {"b is rho", "alpha times y"},
     .tolerance = 1e-3},
    {.id = "svm.fit_regression", .run = fit_regression, .conventions = {"b is rho"},
     .tolerance = 1e-3},
};

int main(void) {
    char version[32];
    snprintf(version, sizeof version, "%d.%d", libsvm_version / 100, libsvm_version % 100);
    svm_set_print_string_function(count_steps);
    return mlc_serve("LIBSVM", version, offers, sizeof offers / sizeof *offers);
}
