package source

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// An encoding is ordinary if it has no shift states and a line of ASCII means
// what it shows. Under UTF-7, ISO 2022, EBCDIC or unicode_escape it may not.
//
// The names are Python's, without punctuation. Those of the web and of IANA
// differ: to a browser, latin1 is Windows-1252.
var ordinaryEncodings = []struct {
	codec encoding.Encoding // nil for UTF-8
	names string
}{
	{nil, "utf8 utf8sig u8 utf cp65001 " + asciiNames},
	{charmap.ISO8859_1, "latin1 latin l1 iso88591 iso8859 8859 cp819 ibm819"},
	{charmap.ISO8859_2, "iso88592 latin2 l2"},
	{charmap.ISO8859_3, "iso88593 latin3 l3"},
	{charmap.ISO8859_4, "iso88594 latin4 l4"},
	{charmap.ISO8859_5, "iso88595 cyrillic"},
	{charmap.ISO8859_6, "iso88596 arabic"},
	{charmap.ISO8859_7, "iso88597 greek greek8"},
	{charmap.ISO8859_8, "iso88598 hebrew"},
	{charmap.ISO8859_9, "iso88599 latin5 l5"},
	{charmap.ISO8859_10, "iso885910 latin6 l6"},
	{charmap.ISO8859_13, "iso885913 latin7 l7"},
	{charmap.ISO8859_14, "iso885914 latin8 l8"},
	{charmap.ISO8859_15, "iso885915 latin9 l9"},
	{charmap.ISO8859_16, "iso885916 latin10 l10"},
	{charmap.Windows874, "cp874 windows874 tis620 iso885911 thai"},
	{charmap.Windows1250, "cp1250 windows1250 1250"},
	{charmap.Windows1251, "cp1251 windows1251 1251"},
	{charmap.Windows1252, "cp1252 windows1252 1252"},
	{charmap.Windows1253, "cp1253 windows1253 1253"},
	{charmap.Windows1254, "cp1254 windows1254 1254"},
	{charmap.Windows1255, "cp1255 windows1255 1255"},
	{charmap.Windows1256, "cp1256 windows1256 1256"},
	{charmap.Windows1257, "cp1257 windows1257 1257"},
	{charmap.Windows1258, "cp1258 windows1258 1258"},
	{charmap.CodePage437, "cp437 ibm437 437"},
	{charmap.CodePage850, "cp850 ibm850 850"},
	{charmap.CodePage852, "cp852 ibm852 852"},
	{charmap.CodePage855, "cp855 ibm855 855"},
	{charmap.CodePage858, "cp858 ibm858 858"},
	{charmap.CodePage860, "cp860 ibm860 860"},
	{charmap.CodePage862, "cp862 ibm862 862"},
	{charmap.CodePage863, "cp863 ibm863 863"},
	{charmap.CodePage865, "cp865 ibm865 865"},
	{charmap.CodePage866, "cp866 ibm866 866"},
	{charmap.KOI8R, "koi8r"},
	{charmap.KOI8U, "koi8u"},
	{charmap.Macintosh, "macroman macintosh"},
	{charmap.MacintoshCyrillic, "maccyrillic"},
	{japanese.ShiftJIS, "shiftjis sjis cp932 ms932 mskanji windows31j 932"},
	{japanese.EUCJP, "eucjp ujis"},
	{korean.EUCKR, "euckr cp949 ms949 uhc ksc5601 ksc56011987 korean 949"},
	{simplifiedchinese.GBK, "gbk cp936 ms936 gb2312 euccn chinese 936"},
	{simplifiedchinese.GB18030, "gb18030"},
	{traditionalchinese.Big5, "big5 big5tw big5hkscs cp950 ms950 950"},
}

const asciiNames = "ascii usascii us 646"

func lookupEncoding(name string) (codec encoding.Encoding, known bool) {
	switch {
	case isUTF8Spelling(name):
		return nil, true
	case isSpelling(name, "latin-1"), isSpelling(name, "iso-8859-1"), isSpelling(name, "iso-latin-1"):
		return charmap.ISO8859_1, true
	}
	for _, candidate := range ordinaryEncodings {
		if isOneOf(name, candidate.names) {
			return candidate.codec, true
		}
	}
	return nil, false
}

func isOneOf(name, names string) bool {
	bare := strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "-", ""), "_", "")
	return slices.Contains(strings.Fields(names), bare)
}

func isUTF8Spelling(name string) bool { return isSpelling(name, "utf-8") }

// isSpelling allows any suffix after a dash, as CPython does for the sake of Emacs's utf-8-unix.
func isSpelling(name, of string) bool {
	return strings.HasPrefix(strings.ReplaceAll(strings.ToLower(name), "_", "-")+"-", of+"-")
}
