package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // each format that a model takes is decoded
	"image/jpeg"
	"image/png"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp"

	"github.com/gate/gate/gate"
)

// A model's API refuses a whole conversation that holds one image that is too large, cut short or mislabelled.
const (
	// maxImages of about 1,600 tokens each leave room for the observation in 25,000.
	maxImages = 6
	// maxImageBytes, of all images together, stays below a megabyte in base64.
	maxImageBytes = 700 << 10
	// maxSide is the size above which models scale an image down themselves.
	maxSide = 1568
	// maxPixels bounds the memory that decoding takes, outside the sandbox's limits.
	maxPixels = 32 << 20
)

type picture struct {
	file   gate.ProducedFile
	format string
	size   image.Point
	// sent is nil if the picture cannot be shown. The note says why, or how it was changed.
	sent *sdk.ImageContent
	note string
}

// images goes by content and not by name. What the code showed comes before the files that it wrote.
func images(files []gate.ProducedFile) (content []sdk.Content) {
	var shown, written []*picture
	for _, file := range files {
		config, format, err := image.DecodeConfig(bytes.NewReader(file.Data))
		switch p := (&picture{file: file, format: format, size: image.Pt(config.Width, config.Height)}); {
		case errors.Is(err, image.ErrFormat):
		case file.Figure:
			shown = append(shown, p)
		default:
			written = append(written, p)
		}
	}
	all := slices.Concat(shown, written)
	pictures := all[:min(len(all), maxImages)]
	// The small ones go first, and leave what they do not need to the large.
	room := maxImageBytes
	for i, p := range slices.SortedStableFunc(slices.Values(pictures), func(a, b *picture) int { return len(a.file.Data) - len(b.file.Data) }) {
		room -= p.fit(room / (len(pictures) - i))
	}
	var notes []string
	for _, p := range pictures {
		if p.sent != nil {
			content = append(content, p.sent)
		}
		if p.note != "" {
			notes = append(notes, fmt.Sprintf("The image %.200q %s.", p.file.Path, p.note))
		}
	}
	if left := len(all) - len(pictures); left > 0 {
		notes = append(notes, fmt.Sprintf("Images left out: %d. One call returns at most %d.", left, maxImages))
	}
	if notes != nil {
		content = append(content, text(strings.Join(notes, "\n")))
	}
	return content
}

// fit prepares the picture for sending in at most room bytes, and returns how many it takes.
func (p *picture) fit(room int) int {
	if int64(p.size.X)*int64(p.size.Y) > maxPixels {
		p.note = fmt.Sprintf("is not shown, since %d x %d pixels are too many; make it smaller", p.size.X, p.size.Y)
		return 0
	}
	decoded, _, err := image.Decode(bytes.NewReader(p.file.Data))
	if err != nil || decoded.Bounds().Empty() {
		p.note = fmt.Sprintf("is not shown, since it is damaged or cut short (%.100v)", cmp.Or(err, errors.New("it has no pixels")))
		return 0
	}
	p.sent = &sdk.ImageContent{Data: p.file.Data, MIMEType: "image/" + p.format}
	side := min(max(p.size.X, p.size.Y), maxSide)
	for isTooWide := side < max(p.size.X, p.size.Y); isTooWide || len(p.sent.Data) > room; isTooWide, side = false, side*3/4 {
		decoded = shrink(decoded, side)
		p.sent = encode(decoded, room)
	}
	if now := decoded.Bounds().Size(); max(now.X, now.Y) < max(p.size.X, p.size.Y) {
		p.note = fmt.Sprintf("is scaled from %d x %d to %d x %d pixels", p.size.X, p.size.Y, now.X, now.Y)
	}
	return len(p.sent.Data)
}

// shrink returns the image on white, with neither side longer than side. Each step at most halves it, so that
// no thin line falls between the samples.
func shrink(from image.Image, side int) image.Image {
	for {
		size := from.Bounds().Size()
		longest := max(size.X, size.Y)
		next := min(max(side, longest/2), longest)
		to := image.NewRGBA(image.Rect(0, 0, max(size.X*next/longest, 1), max(size.Y*next/longest, 1)))
		draw.Draw(to, to.Bounds(), image.White, image.Point{}, draw.Src)
		draw.ApproxBiLinear.Scale(to, to.Bounds(), from, from.Bounds(), draw.Over, nil)
		if from = to; next <= side {
			return to
		}
	}
}

// encode prefers PNG, which keeps a plot sharp. Neither encoder can fail on a small image and a buffer.
func encode(picture image.Image, room int) *sdk.ImageContent {
	var data bytes.Buffer
	if _ = png.Encode(&data, picture); data.Len() <= room {
		return &sdk.ImageContent{Data: data.Bytes(), MIMEType: "image/png"}
	}
	data.Reset()
	_ = jpeg.Encode(&data, picture, &jpeg.Options{Quality: 85})
	return &sdk.ImageContent{Data: data.Bytes(), MIMEType: "image/jpeg"}
}
