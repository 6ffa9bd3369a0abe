package listing

import (
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// muchCode is the size below which another core costs more than it saves.
	muchCode = 64 << 10
	// batchSize is the least code in a batch.
	batchSize = 2 << 10
	// One writer cannot keep up with more than mostWorkers.
	mostWorkers = 4
	// pagesAhead is how many pages a worker may have waiting. It bounds the memory, however long a kernel is.
	pagesAhead = 8
)

// batch is some consecutive labels of a section.
type batch struct {
	from, to int
	title    string
}

// batches cuts the section where the lines do not depend on those before. It returns nil if one core should list it.
func (d *disassembler) batches(title string) (batches []batch) {
	if _, err := d.targetAt(0); err != nil || d.Symbols != nil || d.Relocations || d.Lines || runtime.GOMAXPROCS(0) == 1 {
		return nil
	}
	if len(d.section.Data) < muchCode {
		return nil
	}
	from, size, count := 0, uint64(0), len(d.labels[d.id])
	for i := range count {
		if start, end := d.span(i); start < end {
			size += end - start
		}
		if size >= batchSize || i+1 == count {
			batches = append(batches, batch{from, i + 1, title})
			from, size, title = i+1, 0, ""
		}
	}
	return batches
}

// listBatches prints the batches on several cores. Each worker writes its own pages, since waking a writer for each
// would cost a short listing what the other cores save.
func (d *disassembler) listBatches(batches []batch) error {
	if d.flush() != nil {
		return d.err
	}
	var taken atomic.Int64
	var running sync.WaitGroup
	out := &orderedWriter{w: d.w, passed: sync.NewCond(new(sync.Mutex))}
	work := func(worker disassembler) {
		defer running.Done()
		q := pageQueue{out: out}
		worker.pass = q.push
		for i := int(taken.Add(1) - 1); i < len(batches) && worker.err == nil; i = int(taken.Add(1) - 1) {
			q.next = queuedPage{batch: i}
			_ = worker.listLabels(batches[i].from, batches[i].to, batches[i].title) // only the writer can fail
			q.next.isLast = true
			_ = worker.flush()
		}
		_ = q.write(0)
	}
	workers := min(runtime.GOMAXPROCS(0), mostWorkers)
	running.Add(workers)
	for range workers - 1 {
		worker := *d
		worker.page = newPage(nil)
		go work(worker)
	}
	work(*d)
	running.Wait()
	d.err = out.err
	return d.err
}

// orderedWriter belongs to the worker that has the batch whose turn it is.
type orderedWriter struct {
	w      io.Writer
	passed *sync.Cond // its lock guards the rest
	turn   int
	err    error
}

// pageQueue has the pages of one worker that wait for their turn.
type pageQueue struct {
	out     *orderedWriter
	next    queuedPage // but for its text
	waiting []queuedPage
	spare   [][]byte
}

type queuedPage struct {
	text   []byte
	batch  int
	isLast bool
}

// push takes a page, and returns an empty one.
func (q *pageQueue) push(text []byte) ([]byte, error) {
	q.next.text = text
	q.waiting = append(q.waiting, q.next)
	err := q.write(pagesAhead)
	if n := len(q.spare); n > 0 {
		text, q.spare = q.spare[n-1], q.spare[:n-1]
		return text, err
	}
	return newPage(nil).text, err
}

// write writes the pages whose turn it is, and waits until at most so many are left.
func (q *pageQueue) write(most int) error {
	out := q.out
	out.passed.L.Lock()
	defer out.passed.L.Unlock()
	for len(q.waiting) > 0 && out.err == nil {
		p := q.waiting[0]
		if p.batch != out.turn {
			if len(q.waiting) <= most {
				break
			}
			out.passed.Wait()
			continue
		}
		out.passed.L.Unlock()
		_, err := out.w.Write(p.text)
		out.passed.L.Lock()
		q.waiting, q.spare = slices.Delete(q.waiting, 0, 1), append(q.spare, p.text[:0])
		if out.err = err; p.isLast || err != nil {
			out.turn++
			out.passed.Broadcast()
		}
	}
	return out.err
}
