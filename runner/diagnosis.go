package runner

// Diagnosis says which protections hold on this host.
type Diagnosis struct {
	// Usable reports that programs are confined well enough to run without [IsolationAny].
	Usable bool `json:"usable"`
	// Full reports that [IsolationFull] is met.
	Full   bool         `json:"full"`
	Python *Interpreter `json:"python"`
	// Enforcement has a protection as absent if its trial failed, whatever the sandbox claimed.
	Enforcement Enforcement `json:"enforcement"`
	Trials      []Trial     `json:"trials"`
	Caveats     []string    `json:"caveats"`
	// Advice says how to get what is missing.
	Advice []string `json:"advice"`
}

// Trial is one attempt to get past a protection.
type Trial struct {
	// Protection is a key of [Enforcement].
	Protection string `json:"protection"`
	// Attempt says what the program tried.
	Attempt string `json:"attempt"`
	Held    bool   `json:"held"`
	// TimedOut reports that the program ran out of time before it was stopped or got through. That proves nothing,
	// so the protection keeps the strength that the sandbox claims.
	TimedOut bool `json:"timed_out"`
}
