package service

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/store"
)

// Page is a stretch of the past, newest first.
type Page struct {
	Runs []store.Outcome `json:"runs"`
	Next string          `json:"next,omitempty"` // where the older ones begin, if there are any
}

// ParseNext reads a [Page.Next].
func ParseNext(text string) (store.Position, error) {
	digits, id, found := strings.Cut(text, "-")
	micros, err := strconv.ParseInt(digits, 10, 56)
	if err != nil || !found || !isID(id) {
		return store.Position{}, fmt.Errorf(`%q is not the "next" of a page`, text)
	}
	return store.Position{Micros: micros, ID: id}, nil
}

// ListOutcomes returns past checks, runs and steps in brief.
func (c *Call) ListOutcomes(filter store.Filter) (page Page, err error) {
	limit := filter.Limit
	filter.Limit++
	if page.Runs, err = c.service.store.Outcomes(filter); err != nil {
		return page, err
	}
	if len(page.Runs) > limit {
		last := page.Runs[limit-1].Position()
		page.Runs, page.Next = page.Runs[:limit], fmt.Sprintf("%d-%s", last.Micros, last.ID)
	}
	for i, o := range page.Runs {
		page.Runs[i] = brief(o)
	}
	c.addTexts(page.Runs, true)
	return page, nil
}

// GetOutcome returns all that is kept of the target.
func (c *Call) GetOutcome() (store.Outcome, error) {
	var found []store.Outcome
	if isID(c.Target) {
		var err error
		if found, err = c.service.store.Outcomes(store.Filter{ID: c.Target, Limit: 1}); err != nil {
			return store.Outcome{}, err
		}
	}
	if len(found) == 0 {
		return store.Outcome{}, api.NotFound.Errorf("nothing is kept under that id: the run has not ended, never started, or is too old; " +
			"`gate audit --id` shows what was logged")
	}
	c.addTexts(found, false)
	return found[0], nil
}

// addTexts adds the code and output that are still in some replica's memory.
func (c *Call) addTexts(outcomes []store.Outcome, brief bool) {
	q := Question{Brief: brief}
	for _, o := range outcomes {
		if o.Source == nil || o.Output == nil && o.Usage != nil {
			q.Texts = append(q.Texts, o.ID)
		}
	}
	if len(q.Texts) == 0 {
		return
	}
	for _, answer := range c.service.askAll(q) {
		for i, o := range outcomes {
			if text, found := answer.Texts[o.ID]; found {
				outcomes[i].Text = text
			}
		}
	}
}
