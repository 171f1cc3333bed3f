//go:build linux && (amd64 || arm64)

package runner

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/proctree"
	"github.com/gate/gate/runner/internal/workspace"
)

// checkMemoryDisks reads the quotas that the kernel holds. It is called with mutex held.
func (s *sandbox) checkMemoryDisks(st *step) {
	if !s.jail.Isolated {
		return
	}
	bytes, _, noInodes := diskUse(s.jail.Scratch)
	s.gaugeTmp(st, bytes, noInodes)
	if s.jail.Staged {
		bytes, files, noInodes := diskUse(s.jail.Upper)
		st.peakDisk = max(st.peakDisk, bytes)
		// A tmpfs counts whole pages, and inodes that are the overlay's own. The commit counts exactly.
		const ownInodes = 4
		s.gauge(st, LimitDisk, float64(bytes-int64(os.Getpagesize())+1))
		s.gauge(st, LimitFiles, float64(min(files-ownInodes, st.limits.Files)))
		if noInodes {
			s.exceed(st, LimitFiles)
		}
	}
}

func diskUse(folder *os.File) (bytes int64, files int, noInodes bool) {
	var disk unix.Statfs_t
	if unix.Fstatfs(int(folder.Fd()), &disk) != nil {
		return 0, 0, false
	}
	return int64(disk.Blocks-disk.Bfree) * disk.Bsize, int(disk.Files - disk.Ffree), disk.Ffree < 2
}

func (s *sandbox) gaugeTmp(st *step, bytes int64, tooManyFiles bool) {
	st.usage.Tmp, st.peakTmp = bytes, max(st.peakTmp, bytes)
	s.gauge(st, LimitTmp, float64(bytes))
	if tooManyFiles {
		s.exceed(st, LimitTmp)
	}
}

func (s *sandbox) gaugeGrowth(st *step, growth workspace.Growth) {
	st.peakDisk = max(st.peakDisk, growth.Bytes)
	s.gauge(st, LimitDisk, float64(growth.Bytes))
	s.gauge(st, LimitFiles, float64(growth.Files))
	if growth.TooDeep {
		s.exceed(st, LimitFiles)
	}
}

// surveyState paces the slow measurements: walking folders and listing descriptors.
type surveyState struct {
	running bool
	ended   time.Time
	cost    time.Duration
	written int64 // bytes that the program had written at the last one
}

// startSurvey measures beside the monitor, so that a large workspace does not delay the other limits.
func (s *sandbox) startSurvey(st *step, now time.Time) {
	survey := &st.survey
	if survey.ended.IsZero() {
		survey.ended = st.began
	}
	rest := max(10*survey.cost, idleInterval)
	if polled := st.watch != nil || !s.jail.Isolated; polled {
		rest = max(10*survey.cost, pollInterval)
		if room := min(st.limits.Disk-st.peakDisk, st.limits.Tmp-st.peakTmp); st.usage.BytesWritten-survey.written > room {
			rest = survey.cost
		}
	}
	if survey.running || now.Sub(survey.ended) < rest {
		return
	}
	survey.running, survey.written = true, st.usage.BytesWritten
	sample := st.last
	s.monitored.Go(func() { s.runSurvey(st, sample) })
}

func (s *sandbox) runSurvey(st *step, sample proctree.Sample) {
	started := time.Now()
	open := s.tree.OpenFiles(sample, !s.jail.Staged)
	var growth, tmp workspace.Growth
	if st.watch != nil {
		growth = st.watch.Growth()
	}
	if !s.jail.Isolated {
		tmp = workspace.Measure(s.jail.Scratch)
	}
	for name, size := range open.Unlinked {
		if s.jail.InWorkspace(name) {
			growth.Bytes += size
		} else {
			tmp.Bytes += size
		}
	}

	s.mutex.Lock()
	defer s.mutex.Unlock()
	st.survey.running, st.survey.ended, st.survey.cost = false, time.Now(), time.Since(started)
	if st != s.step {
		return
	}
	s.gauge(st, LimitOpenFiles, float64(min(open.Most, st.limits.OpenFiles)))
	if st.watch != nil {
		s.gaugeGrowth(st, growth)
	}
	if !s.jail.Isolated {
		s.gaugeTmp(st, tmp.Bytes, tmp.Files > tmpFiles(st.limits) || tmp.TooDeep)
	}
}
