package network

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
)

func TestEntriesAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		" API.Example.org. ": "api.example.org", "*.example.org:443": "*.example.org:443", "bücher.example": "xn--bcher-kva.example",
		"my_db:5432": "my_db:5432", "r3---sn.example": "r3---sn.example", "[::1]:80": "[::1]:80", "[::1]": "::1", "0:0::1": "::1",
		"::ffff:10.0.0.5": "10.0.0.5",
	} {
		if list, err := Parse([]string{text, text}); err != nil || len(list) != 1 || list[0].String() != want {
			t.Errorf("%q gives %v, %v; want %s", text, list, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "not a name", "*": "not a name", "a.*.org": "not a name", "*example.org": "not a name", "a..org": "not a name", "a b": "not a name",
		"127.1": "not a name", "0x7f000001": "not a name", "*.0.0.1": "not a name", "u@a.org": "not a name", strings.Repeat("a.", 130) + "a": "not a name",
		"https://a.org": "no scheme", "10.0.0.0/8": "mask", "a.org:": "port", "a.org:0": "port", "a.org:65536": "port", "a.org:https": "port",
		"0.0.0.0": "one host", "::": "one host", "224.0.0.1": "one host", "fe80::1%eth0": "one host",
	} {
		if _, err := Parse([]string{text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func decide(t *testing.T, p policy, entries, to, addresses string) string {
	var err error
	if p.hosts, err = Parse(strings.Fields(entries)); err != nil {
		t.Fatal(err)
	}
	host, _ := parseHost(to)
	var resolved []netip.Addr
	for address := range strings.FieldsSeq(addresses) {
		resolved = append(resolved, netip.MustParseAddr(address))
	}
	admitted, refusal := p.admit(host, resolved)
	if refusal == nil {
		return fmt.Sprint(admitted)
	}
	if admitted != nil || !strings.Contains(refusal.Cause, to) {
		t.Errorf("%s: %v and %q", to, admitted, refusal.Cause)
	}
	return refusal.Flag
}

func TestOnlyWhatIsListedIsAdmitted(t *testing.T) {
	for _, c := range []struct{ entries, to, addresses, want string }{
		{"a.org", "a.org:80", "192.0.2.1 2001:db8::1", "[192.0.2.1:80 [2001:db8::1]:80]"},
		{"a.org:443", "a.org:80", "192.0.2.1", "--allow-host a.org:80"},
		{"a.org", "b.a.org:80", "192.0.2.1", "--allow-host b.a.org:80"},
		{"*.a.org", "c.b.a.org:80", "192.0.2.1", "[192.0.2.1:80]"},
		{"*.a.org", "a.org:80", "192.0.2.1", "--allow-host a.org:80"},
		{"*.a.org", "evila.org:80", "192.0.2.1", "--allow-host evila.org:80"},
		{"a.org", "192.0.2.1:80", "192.0.2.1", "--allow-host 192.0.2.1:80"},
		{"192.0.2.1", "a.org:80", "192.0.2.1", "--allow-host a.org:80"},
		{"a.org", "a.org:80", "10.0.0.1 192.0.2.1", "[192.0.2.1:80]"},
		{"a.org 10.0.0.1", "a.org:80", "::ffff:10.0.0.1 10.0.0.2", "[10.0.0.1:80]"},
		{"a.org 10.0.0.1:81", "a.org:80", "10.0.0.1", "--allow-host 10.0.0.1:80"},
		{"a.org", "a.org:80", "0.0.0.0 :: 224.0.0.1 255.255.255.255", ""},
	} {
		if got := decide(t, policy{}, c.entries, c.to, c.addresses); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}

func TestANameOpensNoInternalAddress(t *testing.T) {
	p := policy{local: []netip.Addr{netip.MustParseAddr("192.0.2.7")}}
	for address := range strings.FieldsSeq(`127.0.0.1 127.8.8.8 ::1 10.1.1.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.1.2.3
		198.18.0.1 fd00::1 fe80::1 64:ff9b::a00:1 2002:7f00:1:: ::7f00:1 192.0.2.7`) {
		target := netip.AddrPortFrom(netip.MustParseAddr(address), 80).String()
		if got := decide(t, p, "a.org", "a.org:80", address); got != "--allow-host "+target {
			t.Errorf("%s gives %q", address, got)
		}
		if got := decide(t, p, "a.org "+address, "a.org:80", address); got != "["+target+"]" {
			t.Errorf("%s, listed too, gives %q", address, got)
		}
	}
	if got := decide(t, p, "a.org", "a.org:80", "64:ff9b::c000:201"); got != "[[64:ff9b::c000:201]:80]" {
		t.Errorf("a public address behind NAT64 gives %q", got)
	}
}

func TestNoEntryOpensGatesOwnServer(t *testing.T) {
	for _, c := range []struct {
		own, to string
		open    bool
	}{
		{"127.0.0.1:8750", "127.0.0.1:8750", false}, {"127.0.0.1:8750", "127.0.0.1:8751", true}, {"[::ffff:127.0.0.1]:8750", "127.0.0.1:8750", false},
		{"[::]:8750", "127.0.0.9:8750", false}, {"0.0.0.0:8750", "[::1]:8750", false}, {"[::]:8750", "192.0.2.7:8750", false},
		{"[::]:8750", "192.0.2.8:8750", true},
	} {
		p := policy{own: []netip.AddrPort{netip.MustParseAddrPort(c.own)}, local: []netip.Addr{netip.MustParseAddr("192.0.2.7")}}
		address := netip.MustParseAddrPort(c.to).Addr().String()
		if got := decide(t, p, address, c.to, address); (got != "") != c.open {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
