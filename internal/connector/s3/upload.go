package s3

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"io"
	"log/slog"
	"net/http"

	"github.com/minio/minio-go/v7"
)

const (
	defaultPartSize = 16 << 20
	maxParts        = 10000
)

// upload stores one finished file. It streams from the disk, where the library's
// own uploader would hold whole parts in memory.
type upload struct {
	*client
	bucket, key string
	data        *io.SectionReader
	partSize    int64
}

// again is send for a file that an earlier try may have stored, in whole or in part.
func (u upload) again(ctx context.Context, log *slog.Logger) error {
	var stray error
	if u.data.Size() > u.partSize {
		// By key and not by id, since the reply that held the id may be what was lost.
		switch err := u.RemoveIncompleteUpload(ctx, u.bucket, u.key); reply(err).StatusCode {
		case http.StatusNotFound:
		case http.StatusForbidden, http.StatusNotImplemented:
			stray = err
		default:
			if err != nil {
				return err
			}
		}
	}
	err := u.unlessStored(ctx)
	if err == nil && stray != nil {
		log.Warn("parts of an earlier try may be left in the bucket", "error", u.explain("abort the uploads of", u.bucket, u.key, stray))
	}
	return err
}

// unlessStored asks first if it may, because not every store knows conditional writes.
func (u upload) unlessStored(ctx context.Context) error {
	var condition minio.PutObjectOptions
	switch stored, err := u.StatObject(ctx, u.bucket, u.key, minio.StatObjectOptions{}); {
	case err == nil && stored.Size == u.data.Size():
		return nil
	case reply(err).StatusCode == http.StatusForbidden: // a key that may only write
		condition.SetMatchETagExcept("*")
	case err != nil && reply(err).StatusCode/100 != 4: // a refusal shows again below, with its reason
		return err
	}
	if err := u.send(ctx, condition); reply(err).StatusCode != http.StatusPreconditionFailed {
		return err
	}
	return nil
}

// send passes options to the request that makes the object appear.
func (u upload) send(ctx context.Context, options minio.PutObjectOptions) error {
	size := u.data.Size()
	if size <= u.partSize {
		body, sum, err := u.part(0, size)
		if err == nil {
			options.DisableContentSha256 = true
			_, err = u.PutObject(ctx, u.bucket, u.key, body, size, sum, "", options)
		}
		return err
	}
	id, err := u.NewMultipartUpload(ctx, u.bucket, u.key, minio.PutObjectOptions{})
	if err != nil {
		return err
	}
	var parts []minio.CompletePart
	for at, step := int64(0), max(u.partSize, size/maxParts+1); at < size; at += step {
		body, sum, err := u.part(at, min(step, size-at))
		if err != nil {
			return err
		}
		part, err := u.PutObjectPart(ctx, u.bucket, u.key, id, len(parts)+1, body, body.Size(), minio.PutObjectPartOptions{Md5Base64: sum, DisableContentSha256: true})
		if err != nil {
			return err // the next try aborts it
		}
		parts = append(parts, minio.CompletePart{PartNumber: len(parts) + 1, ETag: part.ETag})
	}
	_, err = u.CompleteMultipartUpload(ctx, u.bucket, u.key, id, parts, options)
	if reply(err).StatusCode == http.StatusPreconditionFailed {
		_ = u.AbortMultipartUpload(ctx, u.bucket, u.key, id) // the object is there, which is what counts
	}
	return err
}

// part returns a stretch of the file and its Content-MD5. That header is signed,
// and is the one check that every store makes.
func (u upload) part(offset, size int64) (*io.SectionReader, string, error) {
	sum := md5.New()
	_, err := io.Copy(sum, io.NewSectionReader(u.data, offset, size))
	return io.NewSectionReader(u.data, offset, size), base64.StdEncoding.EncodeToString(sum.Sum(nil)), err
}
