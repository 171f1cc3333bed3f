// Package generate holds the test that writes, and checks the freshness of, all that is derived
// from the built-in Rego and the facts: the index, the input's schema and the page of rules.
// It does not import the index, so it works while that is broken.
package generate
