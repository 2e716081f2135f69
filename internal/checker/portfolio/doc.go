// Package portfolio decides properties with a sequential portfolio of methods, cheapest first.
//
// A [Component] holds the types that are linked to each other. [Component.Decide] gives each [Property] an [Answer]:
//
//   - The model of one record goes first. All other records are havoc variables in it, so its proofs hold for any
//     store, and its traces count only if they replay with no other record.
//   - The model of the whole store takes the rest. Induction and the search for a trace alternate with growing
//     budgets (firstStages).
//   - Package forward runs random transactions on the runtime, for the traces that those have missed.
//   - What is still open and must be decided returns to one record, with the whole memory budget and Z3, and then to
//     the store, with larger budgets and lemmas about pairs of records.
//   - Package liveness goes last, since it uses the lemmas that the others have proved.
//
// A [Solver] works on the model of one record, a [system.System]. It takes [Goal] values and returns a [Result] for
// each. Goals are grouped by cone of influence, and each group is solved on its slice (job.runPortfolio):
//
//  1. model checking of the interval abstraction, an over-approximation;
//  2. the same after one refinement, which is exact up to the constants of the slice;
//  3. search in an under-approximation, which can only find traces;
//  4. the SMT engine, with the unreachable cubes of step 1 as lemmas.
//
// An abstract path counts only once it has been concretized and [Goal.Confirm] has accepted it. Each abstraction is
// explored by explicit breadth-first search if it is small, and otherwise by saturation on decision diagrams. Budgets
// count states, nodes, bytes and solver work, never time, so results do not depend on the machine or the thread count.
package portfolio
