// Stands for the code under test. A formula returns its value, and a problem any of its outputs.
const sum = (values) => values.reduce((a, b) => a + b, 0);
const mean = (rows) => rows[0].map((_, j) => sum(rows.map((row) => row[j])) / rows.length);

export default {
  "tree.gini": ({ p }) => 1 - sum(p.map((share) => share * share)),

  "qlearning.epsilon_greedy": ({ q, epsilon }) => {
    const best = q.lastIndexOf(Math.max(...q));
    return q.map((_, a) => epsilon / q.length + (a === best ? 1 - epsilon : 0));
  },

  "svm.classify": ({ cross, y, alpha, b }) =>
    cross[0].map((_, q) => (sum(y.map((label, i) => alpha[i] * label * cross[i][q])) + b >= 0 ? 1 : -1)),

  "lda.fit": ({ X, y }) => {
    const classes = Array.from({ length: Math.max(...y) + 1 }, (_, k) => X.filter((_, i) => y[i] === k));
    return { means: classes.map(mean), priors: classes.map((rows) => rows.length / X.length) };
  },
};
