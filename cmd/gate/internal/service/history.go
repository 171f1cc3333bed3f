package service

import (
	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/workspace"
	"github.com/gate/gate/gate"
)

// historyOptions gives each user a folder of their own, so that the bounds hold for each.
func (s *Service) historyOptions(user string) *gate.HistoryOptions {
	options := s.config.Gate.Run.History
	options.Dir = s.folder.HistoryPath(user)
	return &options
}

// openHistory first rolls back the runs that a killed server left unfinished in the user's workspace.
func (s *Service) openHistory(user string) (api.History, error) {
	history, err := s.gate.HistoryWith(s.folder.WorkspacePath(user), *s.historyOptions(user))
	if err != nil {
		return api.History{}, err
	}
	for _, entry := range history.Recovered {
		s.log.Warn("rolled back what a killed server left unfinished", "user", user, "entry", entry.ID)
	}
	return api.History{History: history}, nil
}

// ListHistory lists what changed the caller's workspace.
func (c *Call) ListHistory() (map[string][]gate.HistoryEntry, error) {
	return readHistory(c, api.History.Entries)
}

// Diff shows the changes of the target entry.
func (c *Call) Diff() (map[string]string, error) {
	return readHistory(c, func(history api.History) (map[string]string, error) { return history.Diff(c.Target) })
}

// readHistory takes turns, as judging does, because an answer may cost much CPU time and memory.
func readHistory[T any](c *Call, read func(api.History) (T, error)) (answer T, err error) {
	done, err := c.account.judging.take(c.ctx)
	if err != nil {
		return answer, err
	}
	defer done()
	history, err := c.service.openHistory(c.account.name)
	if err != nil {
		return answer, err
	}
	return read(history)
}

// Undo takes back the changes of the target entry.
func (c *Call) Undo() (*gate.HistoryEntry, error) { return c.restore(api.History.Undo) }

// Apply makes the changes that the target entry set aside.
func (c *Call) Apply() (*gate.HistoryEntry, error) { return c.restore(api.History.Apply) }

// restore has the workspace to itself, so that no run or upload sees it half restored or takes the room that it needs.
func (c *Call) restore(act func(api.History, string, api.Restore) (*gate.HistoryEntry, error)) (*gate.HistoryEntry, error) {
	a := c.account
	request, err := decodeBody[api.Restore](c)
	if err != nil {
		return nil, err
	}
	done, err := a.writing.take(c.ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	if a.suspended() {
		return nil, errSuspended
	}
	history, err := c.service.openHistory(a.name)
	if err != nil {
		return nil, err
	}
	history.Allow = func(bytes, files int64) error { return a.workspace.Fits(workspace.Size{Bytes: bytes, Files: files}) }
	defer a.workspaceChanged()
	return act(history, c.Target, request)
}
