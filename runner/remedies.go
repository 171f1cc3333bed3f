//go:build linux && (amd64 || arm64)

package runner

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/gate/gate/runner/internal/cgroup"
	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/paths"
)

// surroundings is the evidence of why a host refuses a part of the sandbox.
type surroundings struct {
	// engine is what gate runs inside, or empty.
	engine string
	// filtered reports a seccomp filter on gate, and profile names the AppArmor profile that confines it, if one does.
	filtered bool
	profile  string
	// covered is a path below /proc that a mount hides. The kernel then refuses a new /proc.
	covered string
	sysctl  func(name string) string
}

const (
	inDocker = "Docker"
	inPodman = "Podman"
	inPod    = "Kubernetes"
	inGVisor = "gVisor"
)

func procText(name string) string {
	text, _ := os.ReadFile("/proc/" + name)
	return strings.TrimSpace(string(text))
}

func lookAround() surroundings {
	s := surroundings{
		filtered: strings.Contains(procText("self/status"), "Seccomp:\t2"),
		sysctl:   func(name string) string { return procText("sys/" + strings.ReplaceAll(name, ".", "/")) },
	}
	if profile, enforced := strings.CutSuffix(procText("self/attr/current"), " (enforce)"); enforced {
		s.profile = profile
	}
	mounts, _ := procfs.GetMounts()
	for _, mount := range mounts {
		if name := mount.MountPoint; strings.HasPrefix(name, "/proc/") && name != "/proc/sys/fs/binfmt_misc" {
			s.covered = name
		}
	}
	switch {
	case initproc.InGVisor():
		s.engine = inGVisor
	case os.Getenv("KUBERNETES_SERVICE_HOST") != "":
		s.engine = inPod
	case paths.Exists("/run/.containerenv"):
		s.engine = inPodman
	case paths.Exists("/.dockerenv"):
		s.engine = inDocker
	}
	return s
}

func (s surroundings) namespaceRemedy() string {
	const loosens = " That loosens the container itself, so weigh it against what is absent."
	switch {
	case s.sysctl("kernel.unprivileged_userns_clone") == "0" && os.Geteuid() != 0:
		return "User namespaces are turned off. Turn them on with sysctl kernel.unprivileged_userns_clone=1."
	case s.sysctl("user.max_user_namespaces") == "0":
		return "User namespaces are turned off. Turn them on with sysctl user.max_user_namespaces=15000."
	case s.engine == inGVisor:
		return "This gVisor refuses user namespaces. Its releases of 2024 offer them, and those of 2022 do not."
	case s.engine == inPod:
		return "This pod's security context refuses user namespaces. They need hostUsers: false, procMount: Unmasked, and Unconfined " +
			"seccomp and AppArmor profiles, which Pod Security \"baseline\" and \"restricted\" reject." + loosens
	case s.engine == inPodman && s.covered != "":
		return "Podman masks parts of /proc, so the sandbox's namespaces cannot mount their own. Pass --security-opt unmask=ALL." + loosens
	case s.engine == inDocker && (s.filtered || s.profile != "" || s.covered != ""):
		return "Docker's defaults refuse user namespaces. Pass" + textIf(s.filtered, " --security-opt seccomp=unconfined") +
			textIf(s.profile != "", " --security-opt apparmor=unconfined") + textIf(s.covered != "", " --security-opt systempaths=unconfined") + "." + loosens
	case s.sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1":
		self, _ := os.Executable()
		return fmt.Sprintf("AppArmor restricts user namespaces here. Give gate a profile in /etc/apparmor.d/gate that reads "+
			"`abi <abi/4.0>, profile gate %s flags=(unconfined) { userns, }` and load it with apparmor_parser -r.", self)
	case s.covered != "":
		return fmt.Sprintf("A mount covers %s, so the sandbox's namespaces cannot mount their own /proc. "+
			"Under systemd, leave ProtectKernelTunables, ProtectKernelLogs and ProtectHostname off.", s.covered)
	case s.filtered:
		return "A seccomp filter on gate refuses user namespaces or mounts. Under systemd, leave RestrictNamespaces off and keep @mount in SystemCallFilter."
	}
	return "A security module refuses user namespaces or mounts, or gate is in a chroot. The kernel's log may name the module."
}

func textIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func (s surroundings) landlockRemedy() string {
	if s.engine == inGVisor {
		return "gVisor has neither Landlock nor a seccomp listener, and no setting adds them."
	}
	return "Landlock needs Linux 5.13 or later with \"landlock\" in the lsm= boot parameter (see /sys/kernel/security/lsm)" +
		textIf(s.filtered, ", and a seccomp profile that allows its three system calls (Docker 23 or later)") + "."
}

func listenerRemedy() string {
	if strings.Contains(strings.ToLower(procText("version")), "microsoft") {
		return "WSL's mirrored networking takes the one seccomp listener. Set networkingMode=nat in .wslconfig, and run wsl --shutdown."
	}
	return "A process can have one seccomp listener, and the container or tool around gate holds or refuses it. Run gate outside that."
}

// remedies says how to get what this sandbox lacked.
func (p *nativeProcess) remedies() []string {
	remedies, around := []string{}, lookAround()
	if p.jail.NoNamespaces != nil {
		remedies = append(remedies, around.namespaceRemedy())
	}
	if p.jail.Landlock == 0 {
		remedies = append(remedies, around.landlockRemedy())
	}
	if p.jail.NoListener != nil && around.engine != inGVisor {
		remedies = append(remedies, listenerRemedy())
	}
	kernel := p.monitor.kernel
	subject, lack := "The kernel does not hold --memory or --io-rate", kernel.lack
	switch {
	case lack != nil:
	case !kernel.group.Holds(cgroup.Memory):
		subject, lack = "The kernel does not hold --memory", controllerLack(cgroup.Memory)
	case !kernel.group.Holds(cgroup.IO):
		subject, lack = "The kernel does not hold --io-rate", controllerLack(cgroup.IO)
	default:
		return remedies
	}
	text := fmt.Sprintf("%s, because %v.", subject, lack)
	if known, ok := errors.AsType[*cgroup.Unavailable](lack); ok {
		text += " To change that, " + known.Remedy + "."
	}
	return append(remedies, text)
}
