package driver

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"strings"
	"testing"
	"time"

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

// FuzzLink gives the link any bytes on the channel and any on a connection. It must go on serving, and deliver a
// message exactly when the connection starts with one.
func FuzzLink(f *testing.F) {
	f.Add([]byte("line 7\n"), []byte(framed(framed(Import)+framed("m")+framed("/m.py")+framed("x = 1"))))
	f.Add([]byte("line 99999999999\nline -1\nconn"), []byte(framed(framed(Done)+framed("130"))+"more"))
	f.Add([]byte(strings.Repeat("connect\n", maxConnections+1)), []byte(framed("\x09\x00\x00\x00ab")))
	f.Add(bytes.Repeat([]byte{0}, 5000), []byte("\x10\x00\x00\x00cut"))
	f.Fuzz(func(t *testing.T, noise, data []byte) {
		noise, data = noise[:min(len(noise), 32<<10)], data[:min(len(data), 32<<10)] // what a socket holds unread
		defer time.AfterFunc(time.Minute, func() { panic("the link hangs") }).Stop()
		noisy, program := listen(t)
		if _, err := unix.Write(program, append(noise[:len(noise):len(noise)], "\nline 1234567\n"...)); err != nil {
			t.Fatal(err)
		}
		for line := 0; line != 1234567; line = noisy.TakeLine() {
			if line < 0 {
				t.Fatalf("line %d", line)
			}
			_, _, _ = unix.Recvfrom(program, make([]byte, 1), unix.MSG_DONTWAIT) // drops a connection that was offered
			time.Sleep(10 * time.Microsecond)
		}

		link, program := listen(t)
		connection := send(t, program, "", data)
		if err := unix.Shutdown(int(connection.Fd()), unix.SHUT_WR); err != nil {
			t.Fatal(err)
		}
		answered := make(chan []byte)
		go func() {
			answer, _ := io.ReadAll(connection)
			answered <- answer
		}()
		select {
		case message := <-link.Messages():
			body := framed(message.Kind)
			for i, field := range message.fields {
				if body += framed(string(field)); message.Number(i) < 0 || len(message.Text(i, 3)) > 3 {
					t.Errorf("field %d of %+v", i, message)
				}
			}
			message.Acknowledge()
			if answer := <-answered; !strings.HasPrefix(string(data), framed(body)) || len(message.fields) >= maxFields || string(answer) != "N" {
				t.Errorf("delivered %+v, answered %q", message, answer)
			}
		case answer := <-answered:
			if len(answer) > 0 || startsWithMessage(data) {
				t.Errorf("nothing was delivered, and the answer is %q", answer)
			}
		}
	})
}

func startsWithMessage(data []byte) bool {
	if len(data) < 4 {
		return false
	}
	end, at := 4+int(binary.LittleEndian.Uint32(data)), 4
	for fields := 0; fields < maxFields && end <= len(data) && at+4 <= end; fields++ {
		if at += 4 + int(binary.LittleEndian.Uint32(data[at:])); at == end {
			return true
		}
	}
	return false
}
