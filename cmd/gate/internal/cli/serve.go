package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/httpapi"
	"github.com/gate/gate/cmd/gate/internal/service"
	"github.com/gate/gate/runner"
)

type serveCommand struct {
	config          service.Config
	web             httpapi.Server
	state           stateFlags
	listen          string
	tlsCert, tlsKey string
}

func newServeCommand() *cobra.Command {
	s := serveCommand{config: service.DefaultConfig(), web: httpapi.Server{ClientTimeout: 30 * time.Second}}
	cmd := &cobra.Command{
		Use:   "serve --state DIR [--database URL]",
		Short: "Check and run code for many users over HTTP",
		Long: `Serve an HTTP API on which users with a token (see 'gate token') check and run code, each in
a private workspace and within quotas. /openapi.json describes it, and / is the admins' dashboard.
The policy and limit flags bind every user; a request can only lower the limits.
With --database, any number of servers that mount one --state act as one.
SIGTERM lets running code finish, and a second one ends it.`,
		Example: `  gate token add ada --state ./state
  gate serve --state ./state
  curl -H "Authorization: Bearer $TOKEN" -d '{"code": "print(6 * 7)"}' http://127.0.0.1:8750/v1/run`,
		Args: cobra.NoArgs,
	}
	run := addRunFlags(cmd)
	run.addToolBounds(cmd)
	s.addFlags(cmd)
	for _, refused := range []string{"allow-unconfined", "host-shm"} {
		cmd.Flags().Lookup(refused).Hidden = true
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if s.config.State, s.config.Database = s.state.folder, s.state.url(); s.config.State == "" {
			return errNoState(cmd)
		} else if s.config.Link != "" && s.config.Database == "" {
			return errors.New("--link is for replicas, which need --database")
		}
		if s.config.Gate, err = run.options(cmd); err != nil {
			return err
		}
		return s.serve(cmd)
	}
	return cmd
}

func (s *serveCommand) addFlags(cmd *cobra.Command) {
	c, flags := &s.config, cmd.Flags()
	s.state.add(cmd)
	flags.StringVar(&c.Link, "link", "", "with --database, listen for other replicas on `ADDR` (default: the address that reaches the database, any port)")
	flags.StringVar(&s.listen, "listen", "127.0.0.1:8750", "listen on `ADDR`, a host and port")
	flags.StringVar(&s.tlsCert, "tls-cert", "", "serve HTTPS with the PEM certificate chain in `FILE`")
	flags.StringVar(&s.tlsKey, "tls-key", "", "the certificate's private key `FILE`")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	flags.BoolVar(&c.ExposeLoopback, "expose-loopback", false, "accept that granting network opens this host's loopback to users' code")
	flags.BoolVar(&c.KeepOutput, "keep-output", false, "store the ends of each run's output for the dashboard, as --audit-code does its code")

	flags.Var(countValue(&c.RunRate, 1), "run-rate", "runs a minute for each user")
	flags.Var(countValue(&c.CheckRate, 1), "check-rate", "checks a minute for each user")
	flags.Var(countValue(&c.StepRate, 1), "step-rate", "REPL steps a minute for each user")
	flags.Var(countValue(&c.FileRate, 1), "file-rate", "file and other requests a minute for each user")
	flags.Var(sizeValue(&c.Workspace.Bytes), "workspace-quota", "bytes in each user's workspace")
	flags.Var(countValue(&c.Workspace.Files, 1), "workspace-files", "files and folders in each user's workspace")
	flags.Var(durationValue(&c.DailyCPU), "cpu-quota", "CPU time for each user and UTC day")

	flags.Var(sizeValue(&c.MemoryBudget), "memory-budget", "RAM for all runs together (default 90% of the host's)")
	flags.Var(countValue(&c.Queue, 0), "queue", "runs that may wait for RAM")
	flags.Var(durationValue(&c.QueueTimeout), "queue-timeout", "how long a run may wait")
	flags.Var(countValue(&c.UserRuns, 1), "user-runs", "runs and steps that one user may have running")
	flags.Var(countValue(&c.UserQueue, 0), "user-queue", "runs and steps that one user may have waiting")

	flags.Var(countValue(&c.REPLs, 0), "repls", "open REPLs of all users")
	flags.Var(countValue(&c.UserREPLs, 0), "user-repls", "open REPLs of one user")
	flags.Var(durationValue(&c.REPLIdle), "repl-idle", "close a REPL that is unused for this long")
	flags.Var(sizeValue(&c.IdleMemory), "repl-idle-memory", "RAM that idle REPLs may hold together (default a quarter of the budget)")

	flags.Var(sizeValue(&c.BodyLimit), "body-limit", "largest JSON request")
	flags.Var(durationValue(&s.web.ClientTimeout), "client-timeout", "time for a client to send or read each MiB")
	flags.Var(durationValue(&c.DrainTimeout), "drain-timeout", "how long runs may go on after SIGTERM (default --timeout plus 10s)")
	flags.Var(durationValue(&c.AlertWindow), "alert-window", "the period whose totals are compared with a user's usual ones")
	flags.Var(&setting[float64]{&c.AlertFactor, "N", 1, parseFactor, plain[float64]}, "alert-factor", "how many times the usual total raises an alert")
}

func (s *serveCommand) serve(cmd *cobra.Command) (err error) {
	s.config.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	s.web.Log = s.config.Log
	listener, scheme, err := s.listenSecurely()
	if err != nil {
		return err
	}
	defer listener.Close()
	if address, ok := listener.Addr().(*net.TCPAddr); ok {
		s.config.Gate.Run.OwnAddresses = append(s.config.Gate.Run.OwnAddresses, address.AddrPort())
	}
	drain, abort, stop := twoSignals(cmd.Context())
	defer stop()
	if s.web.Service, err = service.Open(drain, s.config); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.web.Service.Close()) }()
	if address, ok := listener.Addr().(*net.TCPAddr); ok && scheme == "http" && !address.IP.IsLoopback() {
		s.config.Log.Warn("tokens and code will cross the network unencrypted; pass --tls-cert and --tls-key")
	}
	notify(cmd, "listening on %s://%s", scheme, listener.Addr())
	return s.web.Serve(drain, abort, listener)
}

func (s *serveCommand) listenSecurely() (_ net.Listener, scheme string, _ error) {
	if s.tlsCert == "" && s.tlsKey == "" {
		listener, err := httpapi.Listen(s.listen)
		return listener, "http", err
	}
	certificate, err := tls.LoadX509KeyPair(s.tlsCert, s.tlsKey)
	if err != nil {
		return nil, "", fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	listener, err := httpapi.Listen(s.listen)
	if err != nil {
		return nil, "", err
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), "https", nil
}

// twoSignals returns contexts that end at the first and at the second SIGTERM or SIGINT.
func twoSignals(parent context.Context) (first, second context.Context, stop func()) {
	second, endSecond := context.WithCancel(parent)
	first, endFirst := context.WithCancel(second)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
	go func() {
		for _, end := range []func(){endFirst, endSecond} {
			select {
			case <-signals:
			case <-second.Done():
			}
			end()
		}
	}()
	return first, second, func() {
		signal.Stop(signals)
		endSecond()
	}
}

// setting is a numeric flag with a least value.
type setting[T ~int | ~int64 | ~float64] struct {
	value  *T
	kind   string
	least  T
	parse  func(string) (T, error)
	format func(T) string
}

func (s *setting[T]) Type() string { return s.kind }

// String gives "0" for a default that is worked out later, which the help then leaves out.
func (s *setting[T]) String() string {
	if *s.value == 0 {
		return "0"
	}
	return s.format(*s.value)
}

func (s *setting[T]) Set(text string) error {
	value, err := s.parse(text)
	if err != nil {
		return err
	}
	if cmp.Less(value, s.least) { // so is NaN
		return fmt.Errorf("it must be at least %s", s.format(s.least))
	}
	*s.value = value
	return nil
}

func plain[T any](value T) string { return fmt.Sprint(value) }

func parseFactor(text string) (float64, error) { return strconv.ParseFloat(text, 64) }

func countValue[T int | int64](value *T, least T) *setting[T] {
	return &setting[T]{value, "N", least, func(text string) (T, error) {
		n, err := strconv.Atoi(text)
		if err != nil {
			return 0, errors.New("it must be a whole number")
		}
		return T(n), nil
	}, plain[T]}
}

func sizeValue(value *int64) *setting[int64] {
	return &setting[int64]{value, "SIZE", 1, runner.ParseSize, func(size int64) string {
		return strings.ReplaceAll(runner.FormatSize(size), " ", "")
	}}
}

func durationValue(value *time.Duration) *setting[time.Duration] {
	return &setting[time.Duration]{value, "DURATION", time.Millisecond, func(text string) (time.Duration, error) {
		var limits runner.Limits // read as every other time flag is
		err := limits.Set(runner.LimitTimeout, text)
		return limits.Timeout, err
	}, time.Duration.String}
}
