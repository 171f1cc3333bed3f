// Package store holds all that outlives a request: tokens, rates, CPU quotas, kill switches, past runs and the load.
//
// A [Folder] keeps them for one server, and a [Database] for any number of replicas. Either way,
// workspaces and their histories are in a Folder.
package store

import "time"

// Users is the part of a store that needs no server.
type Users interface {
	// Tokens lists the tokens by name.
	Tokens() ([]Token, error)
	// AddToken gives the user a token and returns its secret, which is not stored.
	AddToken(name string, role Role) (secret string, err error)
	// RevokeToken removes the user's token and leaves the workspace.
	RevokeToken(name string) error
}

// Store is a server's state.
type Store interface {
	Users
	// CurrentTokens returns the tokens as they are now, whoever has added and revoked them.
	CurrentTokens() (TokenSet, error)

	// Switches never waits. Its answer is as recent as the last call of CurrentTokens or SetSwitches.
	Switches() Switches
	// SetSwitches edits the switches, and calls thrown once they are in force.
	SetSwitches(edit func(*Switches), thrown func()) error

	// CountRequest counts a request at now and returns zero, or else how long to wait. It allows perMinute
	// of one kind in any 60 seconds; a token bucket would let nearly twice that through in the first minute.
	CountRequest(name, kind string, perMinute int, now time.Time) (wait time.Duration, err error)
	// RefundRequest forgets the request that was counted at that time.
	RefundRequest(name, kind string, counted time.Time) error

	// LoadUsers learns the CPU time that is stored for the users. It must succeed for a user before any is charged to them.
	LoadUsers(names ...string) (damage map[string]error, err error)
	// ChargeCPU adds spent to the UTC day that holds now, and returns that day's total. It never waits.
	ChargeCPU(name string, now time.Time, spent time.Duration) time.Duration
	// SaveCPU stores what has been charged to the user.
	SaveCPU(name string) error

	// AddOutcome keeps an outcome.
	AddOutcome(Outcome) error
	// Outcomes returns those that the filter selects, newest first.
	Outcomes(Filter) ([]Outcome, error)

	// AddLoad adds to what is known of a minute.
	AddLoad(Load) error
	// Activity sums up the minutes from since on.
	Activity(since time.Time) (Activity, error)
}
