package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gate/gate/cmd/gate/internal/baseline"
	"github.com/gate/gate/cmd/gate/internal/config"
	"github.com/gate/gate/gate"
)

// checkPolicy is how the files under one configuration are judged.
type checkPolicy struct {
	config *config.Config
	gate   *gate.Gate
	// baseline is read from baselinePath, unless that is "".
	baselinePath string
	baseline     *baseline.Baseline
}

func (c *checker) policyOf(path string) (*checkPolicy, error) {
	return c.policyFor(filepath.Dir(c.absolute(path)))
}

func (c *checker) gateFor(path string) (*gate.Gate, error) {
	policy, err := c.policyOf(path)
	if err != nil {
		return nil, err
	}
	return policy.gate, nil
}

// policyFor returns the policy for the files in the absolute folder dir.
func (c *checker) policyFor(dir string) (*checkPolicy, error) {
	file, err := c.policy.configFor(c.cmd, dir)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(c.policies, func(p *checkPolicy) bool { return p.config.Path == file.Path }); i >= 0 {
		return c.policies[i], nil
	}
	options, err := c.policy.merge(c.cmd, file)
	if err != nil {
		return nil, err
	}
	options.Select, options.Ignore = trimmed(c.selected), trimmed(c.ignored)
	policy := &checkPolicy{config: file}
	if policy.gate, err = gate.New(options); err == nil {
		err = c.readBaseline(policy)
	}
	if err != nil {
		if file.Path != "" {
			err = fmt.Errorf("%w (with the configuration %s)", err, file.Path)
		}
		return nil, err
	}
	c.policies = append(c.policies, policy)
	return policy, nil
}

func (c *checker) readBaseline(policy *checkPolicy) (err error) {
	switch {
	case c.writePath != "" || c.baselinePath == os.DevNull:
	case c.baseline != nil:
		policy.baselinePath, policy.baseline = c.absolute(c.baselinePath), c.baseline
	case policy.config.Baseline != "":
		policy.baselinePath = policy.config.Baseline
		policy.baseline, err = baseline.Read(policy.baselinePath)
	}
	return err
}
