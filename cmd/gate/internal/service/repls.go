package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/gate"
)

// REPLInfo describes an open REPL.
type REPLInfo struct {
	ID       string      `json:"id"`
	Limits   gate.Limits `json:"limits"`
	Busy     bool        `json:"busy"`
	Opened   time.Time   `json:"opened"`
	LastUsed time.Time   `json:"last_used"`
}

type repl struct {
	*gate.REPL
	holder
	limits gate.Limits
	// A step waits here and not in the gate, where it would keep its user's turn at judging.
	turn    turn
	closing atomic.Bool

	// The table's lock guards these.
	callers  int
	lastUsed time.Time
	stepping bool  // whether a step's admission covers its memory
	held     int64 // the memory that it holds otherwise
}

func (r *repl) info() REPLInfo {
	return REPLInfo{r.id, r.limits, r.callers > 0, r.received.UTC(), r.lastUsed.UTC()}
}

// REPLs is a table of open REPLs, for a server or for one local client.
type REPLs struct {
	gate    *gate.Gate
	config  Config
	hold    func(memory int64)                // is told of changes in what idle REPLs hold
	exited  func(user string, exit *gate.Run) // is told what an interpreter used as it exited
	closed  func(id string)
	errGone error

	mu    sync.Mutex
	repls []*repl // oldest first
}

// LocalREPLs returns a table without caps, whose one user is "".
func LocalREPLs(g *gate.Gate) *REPLs {
	return &REPLs{
		gate: g, config: Config{REPLs: math.MaxInt, UserREPLs: math.MaxInt}, hold: func(int64) {}, exited: func(string, *gate.Run) {},
		closed:  func(string) {},
		errGone: api.NotFound.Errorf("this REPL has been closed, or the gate process that held it has ended"),
	}
}

// Open opens a REPL for the local user. Its id is random, so that one from an earlier process names nothing.
func (t *REPLs) Open(options gate.REPLOptions) (REPLInfo, error) {
	return t.open(holder{id: rand.Text(), received: time.Now()}, options)
}

func (t *REPLs) open(h holder, options gate.REPLOptions) (_ REPLInfo, err error) {
	r := &repl{holder: h, turn: newTurn(), lastUsed: time.Now()}
	if r.limits, err = t.gate.LimitsFor(gate.Request{Limits: options.Limits}); err != nil {
		return REPLInfo{}, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.describe(h.token.Name)) >= t.config.UserREPLs {
		return REPLInfo{}, t.errTooMany()
	}
	if len(t.repls) >= t.config.REPLs {
		return REPLInfo{}, api.Busy.Errorf("the server has its most REPLs open; try again later")
	}
	if r.REPL, err = t.gate.NewREPL(options); err != nil {
		return REPLInfo{}, err
	}
	t.repls = append(t.repls, r)
	return r.info(), nil
}

func (t *REPLs) errTooMany() error {
	return api.TooManyREPLs.Errorf("you may have %d REPLs open", t.config.UserREPLs)
}

// use calls act with the user's REPL, which is not idle meanwhile. Another user's does not exist.
func (t *REPLs) use(user, id string, act func(*repl) error) error {
	t.mu.Lock()
	i := slices.IndexFunc(t.repls, func(r *repl) bool { return r.id == id && r.token.Name == user })
	if i < 0 {
		t.mu.Unlock()
		return t.errGone
	}
	r := t.repls[i]
	r.callers++
	t.mu.Unlock()
	err := act(r)
	t.mu.Lock()
	defer t.mu.Unlock()
	r.callers, r.lastUsed = r.callers-1, time.Now()
	if errors.Is(err, gate.ErrClosed) {
		return t.errGone
	}
	return err
}

func (t *REPLs) inTurn(ctx context.Context, user, id string, step func(*repl) (*gate.Result, error)) (result *gate.Result, err error) {
	err = t.use(user, id, func(r *repl) error {
		done, err := r.turn.take(ctx)
		if err != nil {
			return err
		}
		defer done()
		if r.closing.Load() {
			return t.errGone
		}
		result, err = step(r)
		return err
	})
	return result, err
}

// Step runs a step of the local user.
func (t *REPLs) Step(ctx context.Context, id string, request gate.Request) (*gate.Result, error) {
	return t.inTurn(ctx, "", id, func(r *repl) (*gate.Result, error) { return r.Run(ctx, request) })
}

// Interrupt interrupts the running step of the user's REPL.
func (t *REPLs) Interrupt(user, id string) error {
	return t.use(user, id, func(r *repl) error {
		r.Interrupt()
		return nil
	})
}

// Reset lets the interpreter of the user's REPL exit.
func (t *REPLs) Reset(user, id string) error { return t.use(user, id, t.exit) }

func (t *REPLs) exit(r *repl) error {
	run, err := r.Exit()
	t.exited(r.token.Name, run)
	return err
}

// kill is for what an admin, a quota or a revocation ends: no more of the user's code runs.
func (t *REPLs) kill(r *repl) error {
	r.Kill()
	return t.exit(r)
}

// Close ends the user's REPL.
func (t *REPLs) Close(user, id string) error {
	return t.use(user, id, func(one *repl) error {
		_, err := t.closeWhere(func(r *repl) bool { return r == one }, t.exit)
		return err
	})
}

// CloseAll ends every REPL.
func (t *REPLs) CloseAll() error {
	_, err := t.closeWhere(func(*repl) bool { return true }, t.exit)
	return err
}

// closeWhere closes REPLs side by side, since each may take seconds to exit.
func (t *REPLs) closeWhere(match func(*repl) bool, end func(*repl) error) (closed int, err error) {
	var closing errgroup.Group
	t.mu.Lock()
	t.repls = slices.DeleteFunc(t.repls, func(r *repl) bool {
		if !match(r) {
			return false
		}
		closed++
		r.closing.Store(true)
		closing.Go(func() error {
			defer t.closed(r.id)
			defer t.hold(-r.held)
			return errors.Join(end(r), r.Close())
		})
		return true
	})
	t.mu.Unlock()
	return closed, closing.Wait()
}

func (t *REPLs) size() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.repls)
}

func (t *REPLs) holds(id string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(t.repls, func(r *repl) bool { return r.id == id })
}

// counts gives the number of each user's REPLs.
func (t *REPLs) counts() map[string]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	counts := map[string]int{}
	for _, r := range t.repls {
		counts[r.token.Name]++
	}
	return counts
}

func (t *REPLs) list(user string) []REPLInfo {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.describe(user)
}

func (t *REPLs) describe(user string) []REPLInfo {
	infos := []REPLInfo{}
	for _, r := range t.repls {
		if r.token.Name == user {
			infos = append(infos, r.info())
		}
	}
	return infos
}

func (t *REPLs) setStepping(r *repl, stepping bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r.stepping = stepping; slices.Contains(t.repls, r) {
		t.weigh(r)
	}
}

// weigh holds what an idle REPL uses, which cannot grow while its interpreter is stopped.
// Holding its whole limit would let a few idle REPLs block every run.
func (t *REPLs) weigh(r *repl) {
	var memory int64
	if !r.stepping {
		usage := r.Usage()
		memory = usage.Memory + usage.Tmp
	}
	t.hold(memory - r.held)
	r.held = memory
}

// closeIdle enforces the caps on how long REPLs may idle and how much they may hold.
func (t *REPLs) closeIdle(now time.Time) error {
	for {
		victim := t.surplus()
		closed, err := t.closeWhere(func(r *repl) bool {
			return r.callers == 0 && (r == victim || now.Sub(r.lastUsed) >= t.config.REPLIdle)
		}, t.exit)
		if closed == 0 || err != nil {
			return err
		}
	}
}

// surplus picks the REPL to give up while idle ones hold too much: the largest of the user who holds most.
func (t *REPLs) surplus() *repl {
	t.mu.Lock()
	defer t.mu.Unlock()
	var total int64
	held := map[string]int64{}
	for _, r := range t.repls {
		t.weigh(r) // the figure at the end of a step may have been a poll old
		total += r.held
		held[r.token.Name] += r.held
	}
	if total <= t.config.IdleMemory {
		return nil
	}
	return slices.MaxFunc(t.repls, func(a, b *repl) int {
		return cmp.Or(cmp.Compare(held[a.token.Name], held[b.token.Name]), cmp.Compare(a.held, b.held))
	})
}
