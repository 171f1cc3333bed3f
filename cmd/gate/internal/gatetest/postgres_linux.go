package gatetest

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// nobody runs the server for root, whom PostgreSQL refuses.
const nobody = 65534

// Postgres is a real server on the loopback, which ends with the test that started it.
type Postgres struct {
	// Process is the server's first, from which the others descend.
	Process *exec.Cmd

	t                testing.TB
	programs, folder string
	port             int
}

// StartPostgres skips the test unless GATE_TEST_POSTGRES names the folder of PostgreSQL's programs.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	p := &Postgres{t: t, programs: os.Getenv("GATE_TEST_POSTGRES")}
	if p.programs == "" {
		t.Skip("GATE_TEST_POSTGRES does not name a folder with initdb and postgres")
	}
	var err error
	p.folder, err = os.MkdirTemp("", "gate-postgres") // nobody could not enter the test's own
	p.must(err)
	t.Cleanup(func() {
		p.Stop(syscall.SIGQUIT)
		p.must(os.RemoveAll(p.folder))
	})
	if os.Geteuid() == 0 {
		p.must(os.Chown(p.folder, nobody, nobody))
	}
	if out, err := p.command("initdb", "--no-sync", "--username=gate", "--auth=trust", "--encoding=UTF8", "--locale=C").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	p.port = free.Addr().(*net.TCPAddr).Port
	p.must(free.Close())
	p.Start()
	return p
}

func (p *Postgres) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *Postgres) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.programs, name), append([]string{"-D", filepath.Join(p.folder, "data")}, args...)...)
	cmd.Dir, cmd.SysProcAttr = p.folder, &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// Start starts the server again after Stop, and waits until it answers.
func (p *Postgres) Start() {
	p.t.Helper()
	log, err := os.Create(filepath.Join(p.folder, "log"))
	p.must(err)
	defer log.Close()
	p.Process = p.command("postgres", "-h", "127.0.0.1", "-p", fmt.Sprint(p.port), "-k", "", "-c", "max_connections=200")
	p.Process.Stderr = log
	p.must(p.Process.Start())
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		text, _ := os.ReadFile(log.Name())
		if strings.Contains(string(text), "ready to accept connections") {
			return
		} else if time.Now().After(deadline) {
			p.t.Fatalf("PostgreSQL does not start:\n%s", text)
		}
	}
}

// Stop ends the server: cleanly with SIGINT, and as in a crash with SIGQUIT.
func (p *Postgres) Stop(signal syscall.Signal) {
	if p.Process != nil {
		_ = p.Process.Process.Signal(signal)
		_ = p.Process.Wait()
		p.Process = nil
	}
}

func (p *Postgres) url(database string) string {
	return fmt.Sprintf("postgres://gate@127.0.0.1:%d/%s?sslmode=disable", p.port, database)
}

// NewDatabase returns the URL of a database that looks empty: it is a schema of its own, which is much quicker to make.
func (p *Postgres) NewDatabase(t testing.TB) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	SQL(t, p.url("postgres"), "CREATE SCHEMA "+name)
	return p.url("postgres") + "&search_path=" + name
}

// SQL executes statements, and scans the row that a single one returns into row.
func SQL(t testing.TB, url, sql string, row ...any) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if len(row) > 0 {
		err = conn.QueryRow(t.Context(), sql).Scan(row...)
	} else {
		_, err = conn.Exec(t.Context(), sql)
	}
	if err != nil {
		t.Fatal(err)
	}
}
