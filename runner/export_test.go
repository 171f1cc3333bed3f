package runner

// OnACopy has the program work on a copy of its workspace, as it must on some hosts.
func OnACopy(spec Spec) Spec {
	spec.copied = true
	return spec
}
