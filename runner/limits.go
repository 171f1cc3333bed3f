package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Limits bounds a whole process tree. A zero field means the default.
//
// In JSON it is an object keyed by [LimitNames]. Values are written as numbers (bytes, seconds or counts),
// and read as numbers or as the text that [Limits.Set] takes.
type Limits struct {
	Memory    int64         // bytes in use at once
	Timeout   time.Duration // wall time
	CPUs      float64       // share of the machine, in cores
	CPUTime   time.Duration // defaults to Timeout × CPUs
	Processes int           // processes and threads at once
	OpenFiles int           // descriptors in one process
	Disk      int64         // bytes that one run adds to the workspace
	Files     int           // files and folders that one run adds to the workspace
	Tmp       int64         // bytes in /tmp and /dev/shm
	Output    int64         // bytes of stdout and stderr together
	IORate    int64         // bytes read from a disk, and bytes written to it, in a second; it has no default

	NetworkBytes       int64 // bytes to and from named hosts together
	NetworkRate        int64 // those bytes in a second; it has no default
	NetworkConnections int   // connections to named hosts at once
}

// A Limit names one field of [Limits].
type Limit string

// The limits, by their JSON keys.
const (
	LimitMemory    Limit = "memory"
	LimitTimeout   Limit = "timeout"
	LimitCPUs      Limit = "cpus"
	LimitCPUTime   Limit = "cpu_time"
	LimitProcesses Limit = "processes"
	LimitOpenFiles Limit = "open_files"
	LimitDisk      Limit = "disk"
	LimitFiles     Limit = "files"
	LimitTmp       Limit = "tmp"
	LimitOutput    Limit = "output"
	LimitIORate    Limit = "io_rate"

	LimitNetworkBytes       Limit = "network_bytes"
	LimitNetworkRate        Limit = "network_rate"
	LimitNetworkConnections Limit = "network_connections"
)

// maxAmount keeps every limit, and sums of a few, exact in a float64 and inside an int64.
const maxAmount = 1 << 52

// maxSeconds is about 31 years, well inside a time.Duration.
const maxSeconds = 1e9

// LimitNames lists every limit.
func LimitNames() []Limit {
	return []Limit{
		LimitMemory, LimitTimeout, LimitCPUs, LimitCPUTime, LimitProcesses,
		LimitOpenFiles, LimitDisk, LimitFiles, LimitTmp, LimitOutput, LimitIORate,
		LimitNetworkBytes, LimitNetworkRate, LimitNetworkConnections,
	}
}

// Flag is the command-line flag that sets the limit, such as "--output-limit".
func (n Limit) Flag() string {
	if n == LimitOutput {
		return "--output-limit"
	}
	return "--" + strings.ReplaceAll(string(n), "_", "-")
}

// WithDefaults fills in every zero field.
func (l Limits) WithDefaults() Limits {
	defaults := Limits{
		Memory: 2 << 30, Timeout: 30 * time.Second, CPUs: 2, Processes: 128, OpenFiles: 1024,
		Disk: 1 << 30, Files: 50_000, Tmp: 1 << 30, Output: 10 << 20, NetworkBytes: 1 << 30, NetworkConnections: 128,
	}
	for _, name := range LimitNames() {
		if l.amount(name) == 0 {
			l.setAmount(name, defaults.amount(name))
		}
	}
	if l.CPUTime == 0 {
		l.setAmount(LimitCPUTime, min(l.Timeout.Seconds()*l.CPUs, maxSeconds))
	}
	return l
}

// Validate refuses negative and absurdly large limits.
func (l Limits) Validate() error {
	for _, name := range LimitNames() {
		if amount := l.amount(name); amount != 0 {
			if err := l.checkAmount(name, amount); err != nil {
				return fmt.Errorf("the %s limit %w", name, err)
			}
		}
	}
	return nil
}

// Lower returns l, with its defaults, reduced to the non-zero fields of lower.
// It is an error for one of those to be above l's.
func (l Limits) Lower(lower Limits) (Limits, error) {
	if err := lower.Validate(); err != nil {
		return Limits{}, err
	}
	l = l.WithDefaults()
	for _, name := range LimitNames() {
		switch amount := lower.amount(name); {
		case amount > l.amount(name) && l.amount(name) > 0: // zero is now no limit at all
			return Limits{}, fmt.Errorf("the %s limit may be lowered but not raised: %s is above %s",
				name, lower.Text(name), l.Text(name))
		case amount > 0:
			l.setAmount(name, amount)
		}
	}
	return l, nil
}

// Set parses text into one limit. Sizes are bytes or carry a unit ("512MiB", "2GB"), and times are seconds or
// carry a unit ("1.5", "90s", "2m"). The error does not repeat the limit's name.
func (l *Limits) Set(name Limit, text string) error {
	if text = strings.TrimSpace(text); name == LimitIORate || name == LimitNetworkRate {
		text = strings.TrimSuffix(text, "/s")
	}
	amount, err := strconv.ParseFloat(text, 64)
	switch l.field(name).(type) {
	case nil:
		return fmt.Errorf("is not a limit; the limits are %v", LimitNames())
	case *int64:
		if err != nil {
			var size int64
			if size, err = ParseSize(text); err != nil {
				return err
			}
			amount = float64(size)
		}
	case *time.Duration:
		if err != nil {
			var duration time.Duration
			if duration, err = time.ParseDuration(text); err != nil {
				return fmt.Errorf("%q is not a time such as 30s or 2m", text)
			}
			amount = duration.Seconds()
		}
	default:
		if err != nil {
			return fmt.Errorf("%q is not a number", text)
		}
	}
	if err := l.checkAmount(name, amount); err != nil {
		return fmt.Errorf("%q %w", text, err)
	}
	l.setAmount(name, amount)
	return nil
}

// Text prints one limit for people, in a form that [Limits.Set] reads. It is empty for one that is not set.
func (l Limits) Text(name Limit) string {
	if l.amount(name) == 0 {
		return ""
	}
	switch field := l.field(name).(type) {
	case *int64:
		return FormatSize(*field)
	case *time.Duration:
		return field.String()
	}
	return strconv.FormatFloat(l.amount(name), 'f', -1, 64)
}

// MarshalJSON writes the non-zero limits.
func (l Limits) MarshalJSON() ([]byte, error) {
	amounts := map[Limit]float64{}
	for _, name := range LimitNames() {
		if amount := l.amount(name); amount != 0 {
			amounts[name] = amount
		}
	}
	return json.Marshal(amounts)
}

// UnmarshalJSON reads an object of limits and refuses unknown keys.
func (l *Limits) UnmarshalJSON(data []byte) error {
	var values map[Limit]any
	if err := json.Unmarshal(data, &values); err != nil {
		return errors.New(`limits must be an object such as {"memory": "512MiB", "timeout": 5}`)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] == nil {
			continue
		}
		if err := l.Set(name, fmt.Sprint(values[name])); err != nil {
			return fmt.Errorf("limit %q: %w", name, err)
		}
	}
	return nil
}

// ParseSize reads a number of bytes such as "4096", "512MiB" or "1.5 GB".
func ParseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > maxAmount || strings.Contains(text, ",") { // "1,5GiB" would be read as 15 GiB
		return 0, fmt.Errorf("%q is not a size such as 512MiB or 2GiB", text)
	}
	return int64(size), nil
}

// FormatSize prints a number of bytes as "2 GiB" or "7.5 MiB".
func FormatSize(size int64) string {
	return strings.Replace(humanize.IBytes(uint64(max(size, 0))), ".0 ", " ", 1)
}

// field points at the named limit. Its type tells sizes, times, counts and shares apart.
func (l *Limits) field(name Limit) any {
	switch name {
	case LimitMemory:
		return &l.Memory
	case LimitTimeout:
		return &l.Timeout
	case LimitCPUs:
		return &l.CPUs
	case LimitCPUTime:
		return &l.CPUTime
	case LimitProcesses:
		return &l.Processes
	case LimitOpenFiles:
		return &l.OpenFiles
	case LimitDisk:
		return &l.Disk
	case LimitFiles:
		return &l.Files
	case LimitTmp:
		return &l.Tmp
	case LimitOutput:
		return &l.Output
	case LimitIORate:
		return &l.IORate
	case LimitNetworkBytes:
		return &l.NetworkBytes
	case LimitNetworkRate:
		return &l.NetworkRate
	case LimitNetworkConnections:
		return &l.NetworkConnections
	}
	return nil
}

// amount is the limit in bytes, seconds, cores or items.
func (l Limits) amount(name Limit) float64 {
	switch field := l.field(name).(type) {
	case *int64:
		return float64(*field)
	case *int:
		return float64(*field)
	case *float64:
		return *field
	case *time.Duration:
		return field.Seconds()
	}
	return 0
}

func (l *Limits) setAmount(name Limit, amount float64) {
	switch field := l.field(name).(type) {
	case *int64:
		*field = int64(amount)
	case *int:
		*field = int(amount)
	case *float64:
		*field = amount
	case *time.Duration:
		*field = time.Duration(math.Round(amount * float64(time.Second)))
	}
}

// checkAmount refuses an amount that would round to zero, and so to the default, or overflow.
func (l Limits) checkAmount(name Limit, amount float64) error {
	least, most := 1.0, float64(maxAmount)
	switch l.field(name).(type) {
	case *int:
		if most = math.MaxInt32; amount != math.Trunc(amount) {
			return errors.New("must be a whole number")
		}
	case *float64:
		least, most = 0.01, 1<<16
	case *time.Duration:
		least, most = 1e-9, maxSeconds
	}
	if name == LimitIORate {
		least = 4096 // a disk moves no less than a page
	}
	switch {
	case !(amount > 0):
		return errors.New("must be above zero")
	case amount < least:
		return fmt.Errorf("must be at least %g", least)
	case amount > most:
		return errors.New("is too large")
	}
	return nil
}
