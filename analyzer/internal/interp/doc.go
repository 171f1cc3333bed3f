// Package interp finds out what a Python program may do without running it. It walks the code in order, keeps for
// each name every value that it may have (see package value), and records facts on the way.
//
// # One body
//
// A walker goes once through one body: the top level, or a function. An assignment replaces a variable's value and is
// logged in the trail. At a branch each arm is walked and then undone, and afterwards a variable holds the join of what
// the arms left. A loop is walked once as well: what its body assigns is first made less known, so that one walk stands
// for every pass. Costs go to a cost.Estimator, and calls of other modules to their models in package library.
//
// # Functions
//
// Every function is walked with unknown arguments, called or not. The outcome is its summary, which most calls reuse.
// A call walks the function again with its own arguments if one of them is notable, meaning that it holds a name that
// the vocabulary guards or data from one of its sources. It also does so if known arguments could tell more and spare
// steps remain. A notable argument that cannot be followed now is left in the parameter for every later walk to find.
//
// # The fixpoint
//
// What bodies share cannot be followed in order: outer variables, attributes, and the content of containers. It lives
// in the heap, in cells that only grow. Each walk notes which cells it read. If a cell gains a notable value after it
// was read, or gains any value after its content decided what is imported, run or looked up, the source gets another
// pass. That pass walks only the bodies whose reading is stale. Facts are never withdrawn, since each was possible.
//
// # Sessions
//
// A source may continue from earlier ones, as a REPL's step does. Each of those is absorbed in turn: walked like any
// source, but silently and without summaries. A call of one of their functions walks it again, and is what its facts
// point at. A session keeps the result, and analyses the next source under a journal that then takes all back.
//
// # Failing closed
//
// No budget may hide a guarded name. When spare steps run out, only ordinary values become less known. A guarded name
// that goes where it cannot be followed, or has not settled by the last pass, is reported as an escape. Past the hard
// limit of steps the source is refused.
package interp
