package cli

import _ "github.com/gate/gate/cmd/gate/internal/early" // starts the sandbox of "gate run" before main
