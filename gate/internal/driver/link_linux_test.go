package driver

import (
	"encoding/binary"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// listen returns a link, and the descriptor that a program would hold.
func listen(t *testing.T) (*Link, int) {
	t.Helper()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	if err := unix.SetNonblock(pair[0], true); err != nil {
		t.Fatal(err)
	}
	channel := os.NewFile(uintptr(pair[0]), "channel")
	link := Listen(channel)
	t.Cleanup(func() {
		link.Close()
		channel.Close()
		unix.Close(pair[1])
	})
	return link, pair[1]
}

// send writes before to the channel, and then data to a new connection.
func send(t *testing.T, program int, before string, data []byte) *os.File {
	t.Helper()
	if _, err := unix.Write(program, []byte(before+"\nconnect\n")); err != nil {
		t.Fatal(err)
	}
	control := make([]byte, unix.CmsgSpace(4))
	if _, _, _, _, err := unix.Recvmsg(program, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC); err != nil {
		t.Fatal(err)
	}
	connection := os.NewFile(uintptr(binary.NativeEndian.Uint32(control[unix.CmsgLen(0):])), "connection")
	t.Cleanup(func() { connection.Close() })
	if _, err := connection.Write(data); err != nil {
		t.Fatal(err)
	}
	return connection
}

func framed(text string) string {
	return string(binary.LittleEndian.AppendUint32(nil, uint32(len(text)))) + text
}

func TestLinkPassesOverNoiseAndBadMessages(t *testing.T) {
	link, program := listen(t)
	for name, data := range map[string]string{
		"too large":       "\xff\xff\xff\xff",
		"empty":           framed(""),
		"short field":     framed("\x09\x00\x00\x00ab"),
		"too many fields": framed(strings.Repeat(framed("a"), maxFields+1)),
	} {
		if answer, _ := io.ReadAll(send(t, program, "", []byte(data))); len(answer) > 0 {
			t.Errorf("%s: answered %q", name, answer)
		}
	}
	connection := send(t, program, strings.Repeat("x", 10_000)+"\nline 7", []byte(framed(framed(Note)+framed("hello"))))
	message := <-link.Messages()
	if message.Kind != Note || message.Text(0, 4) != "hell" || message.Bytes(1) != nil || message.Number(0) != 0 {
		t.Errorf("got %+v", message)
	}
	message.Acknowledge()
	if answer, _ := io.ReadAll(connection); string(answer) != "N" {
		t.Errorf("answered %q", answer)
	}
	if first, second := link.TakeLine(), link.TakeLine(); first != 7 || second != 0 {
		t.Errorf("lines %d and %d, want 7 and 0", first, second)
	}
}
