package auditlog

import (
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	now := time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"90m": "2030-01-31 10:30:00", "7d": "2030-01-24 12:00:00", "2030-01-02": "2030-01-02 00:00:00",
		"2030-01-02 03:04": "2030-01-02 03:04:00", "2030-01-02T03:04:05.5+02:00": "2030-01-02 01:04:05",
		"01/02/2030": "", "yesterday": "", "": "",
	} {
		moment, err := ParseTime(text, now)
		if (err != nil) != (want == "") || err == nil && moment.UTC().Format(time.DateTime) != want {
			t.Errorf("%q: %s, %v", text, moment, err)
		}
	}
}
