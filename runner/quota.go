//go:build linux && (amd64 || arm64)

package runner

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/meter"
	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/workspace"
)

// diskState is what a step knows of the workspace and the temporary folders.
type diskState struct {
	// files is nil outside a step, and if the program has no workspace.
	files             *workspace.Workspace
	survey            surveyState
	peakDisk, peakTmp int64
}

func quota(limits Limits) initproc.Quota {
	return initproc.Quota{Disk: limits.Disk, Files: limits.Files, Tmp: limits.Tmp, TmpFiles: tmpFiles(limits)}
}

// tmpFiles bounds the number of temporary files. A small quota for the workspace does not lower it.
func tmpFiles(limits Limits) int { return max(limits.Files, Limits{}.WithDefaults().Files) }

// measureDisks looks at what no file system counts for the run.
func (m *monitor) measureDisks(st *step) (growth, tmp workspace.Growth) {
	if st.files != nil {
		growth = st.files.Growth()
	}
	if !m.jail.Isolated {
		tmp = workspace.Measure(m.jail.Scratch)
	}
	return growth, tmp
}

// gaugeDisks is called with mutex held.
func (m *monitor) gaugeDisks(st *step, growth, tmp workspace.Growth) {
	st.peakDisk = max(st.peakDisk, growth.Bytes)
	m.gauge(st, LimitDisk, float64(growth.Bytes))
	m.gauge(st, LimitFiles, float64(growth.Files))
	if !m.jail.Isolated {
		m.gaugeTmp(st, tmp.Bytes, tmp.Files > tmpFiles(st.limits))
	}
}

// checkDisksAtEnd charges a step with its exact use of the disks, and gives what it added to the workspace.
func (m *monitor) checkDisksAtEnd(st *step) workspace.Growth {
	growth, tmp := m.measureDisks(st)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.checkMemoryDisks(st)
	m.gaugeDisks(st, growth, tmp)
	return growth
}

// checkWorkspace charges the present step before it is paused.
func (m *monitor) checkWorkspace() {
	m.mutex.Lock()
	st := m.step
	m.mutex.Unlock()
	if st.files != nil && !st.files.Untouched() {
		m.checkDisksAtEnd(st)
	}
}

// checkMemoryDisks reads the quotas that the kernel holds. It is called with mutex held.
func (m *monitor) checkMemoryDisks(st *step) {
	if !m.jail.Isolated {
		return
	}
	bytes, noInodes := diskUse(m.jail.Scratch)
	m.gaugeTmp(st, bytes, noInodes)
	if m.jail.Staged {
		bytes, noInodes := diskUse(m.jail.Upper)
		st.peakDisk = max(st.peakDisk, bytes)
		// A tmpfs counts whole pages. The journal counts exactly.
		m.gauge(st, LimitDisk, float64(bytes-int64(os.Getpagesize())+1))
		if noInodes {
			m.exceed(st, LimitFiles)
		}
	}
}

func diskUse(folder *os.File) (bytes int64, noInodes bool) {
	var disk unix.Statfs_t
	if unix.Fstatfs(int(folder.Fd()), &disk) != nil {
		return 0, false
	}
	return int64(disk.Blocks-disk.Bfree) * disk.Bsize, disk.Files > 0 && disk.Ffree < 2
}

func (m *monitor) gaugeTmp(st *step, bytes int64, tooManyFiles bool) {
	st.usage.Tmp, st.peakTmp = bytes, max(st.peakTmp, bytes)
	m.gauge(st, LimitTmp, float64(bytes))
	if tooManyFiles {
		m.exceed(st, LimitTmp)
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
func (m *monitor) startSurvey(st *step, now time.Time) {
	survey := &st.survey
	if survey.ended.IsZero() {
		survey.ended = st.began
	}
	rest := max(10*survey.cost, idleInterval)
	if polled := st.files != nil && !st.files.Untouched() || !m.jail.Isolated; polled {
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
	m.running.Go(func() { m.runSurvey(st, sample) })
}

func (m *monitor) runSurvey(st *step, sample meter.Sample) {
	started := time.Now()
	open := m.tree.OpenFiles(sample, !m.jail.Staged)
	growth, tmp := m.measureDisks(st)
	for name, size := range open.Unlinked {
		if m.jail.InWorkspace(name) {
			growth.Bytes += size
		} else {
			tmp.Bytes += size
		}
	}

	m.mutex.Lock()
	defer m.mutex.Unlock()
	st.survey.running, st.survey.ended, st.survey.cost = false, time.Now(), time.Since(started)
	if st != m.step {
		return
	}
	m.gauge(st, LimitOpenFiles, float64(min(open.Most, st.limits.OpenFiles)))
	m.gaugeDisks(st, growth, tmp)
}
