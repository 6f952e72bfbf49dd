package files

import (
	"bytes"
	"errors"
)

// gatherSize is how much a file gathers before it takes the compressor from another.
const gatherSize = 256 << 10

// A packer is the one compressor of a writer, which may have thousands of files. A
// file that loses it ends its member or frame, and later starts another.
type packer struct {
	stream compressor
	holder *packedFile
}

// release ends what the holder has been writing.
func (p *packer) release() error {
	if p.holder == nil {
		return nil
	}
	p.holder = nil
	return p.stream.Close()
}

// A packedFile compresses what is written to a staged file.
type packedFile struct {
	packer   *packer
	file     *stagedFile
	gathered []byte
}

func (f *packedFile) Write(p []byte) (int, error) {
	if holder := f.packer.holder; holder != nil && holder != f && len(f.gathered)+len(p) < gatherSize {
		f.gathered = append(f.gathered, p...)
		f.file.stager.buffered += len(p)
		return len(p), nil
	}
	if err := f.take(); err != nil {
		return 0, err
	}
	return f.packer.stream.Write(p)
}

// take gets the compressor, and gives it what has gathered.
func (f *packedFile) take() error {
	if f.packer.holder == f {
		return nil
	}
	if err := f.packer.release(); err != nil {
		return err
	}
	f.packer.holder = f
	f.packer.stream.Reset(f.file)
	_, err := f.packer.stream.Write(f.gathered)
	f.file.stager.buffered -= len(f.gathered)
	f.gathered = nil
	return err
}

// seal makes the file whole as it stands, so that recovery may cut it here. More may
// be written after that. With no compression, f is nil.
func (f *packedFile) seal() error {
	if f == nil || f.packer.holder != f && len(f.gathered) == 0 && f.file.size > 0 {
		return nil
	}
	if err := f.take(); err != nil {
		return err
	}
	return f.packer.release()
}

// compress returns a whole file of content.
func (m *method) compress(content []byte) ([]byte, error) {
	var file bytes.Buffer
	stream := m.newWriter()
	stream.Reset(&file)
	_, err := stream.Write(content)
	err = errors.Join(err, stream.Close())
	return file.Bytes(), err
}
