package dev.weft.optimizer;

import com.google.ortools.sat.SatParameters;

/**
 * CP-SAT's settings for each purpose. All limit the presolve, which would use up most of the time that a model gets.
 */
enum SolverMode {
    /** Find good solutions, guided by the linear relaxation. Cuts would slow that several times over. */
    SEARCH,
    /** Lower the bound, which takes cuts. */
    PROVE,
    /**
     * Find GPUs for given starts and widths. That is a packing problem, in which the linear relaxation is of little
     * help.
     */
    PLACE;

    void tune(SatParameters.Builder parameters) {
        parameters.setCpModelProbingLevel(0).setMaxPresolveIterations(1).setSymmetryLevel(0);
        parameters.setLinearizationLevel(this == PLACE ? 0 : 2).setCutLevel(this == PROVE ? 1 : 0);
    }
}
