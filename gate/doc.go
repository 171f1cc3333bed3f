// Package gate judges Python source by Rego policy and runs what passes in a sandbox.
//
// [New] builds a [Gate] from one policy: a profile, grants and limits. [Gate.Check] gives a
// verdict without executing anything. [Gate.Run] gives the same verdict and then executes the
// very text that it judged, under the same limits and grants.
//
// A denial is a [Result], not an error. An error means that gate could not judge, and the
// caller must then treat the code as denied.
//
// This package holds the public types and joins the parts below internal: judge gives verdicts,
// session runs approved code, feedback words both for a person or a model, and audit logs them.
package gate
