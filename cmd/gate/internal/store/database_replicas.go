package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Lease is how long a replica may stay silent before the others take it for dead.
const Lease = 5 * time.Second

// Replica is a server that uses the database.
type Replica struct {
	Name    string
	Address string // of its link
	Key     []byte // the public key by which its link is known
	Volume  string
	Gone    bool
}

const replicaColumns = `r.name, r.address, r.key, r.volume, r.gone`

// Reservation is a kind of thing of which a user may have only so many, on all replicas together.
type Reservation string

// The reservations.
const (
	ReservedRun  Reservation = "run"
	ReservedREPL Reservation = "repl"
)

// LocalIP returns the address from which this process reaches the database, or that of the loopback if it uses a socket file.
func (d *Database) LocalIP() (ip net.IP, err error) {
	ip = net.IPv4(127, 0, 0, 1)
	err = d.do(func(ctx context.Context) error {
		conn, err := d.pool.Acquire(ctx)
		if err != nil {
			return err
		}
		defer conn.Release()
		if address, ok := conn.Conn().PgConn().Conn().LocalAddr().(*net.TCPAddr); ok {
			ip = address.IP
		}
		return nil
	})
	return ip, err
}

// CheckVolume fails if a living replica has its workspaces elsewhere.
func (d *Database) CheckVolume(volume string) error {
	others, err := query[Replica](d, `SELECT `+replicaColumns+` FROM gate_replicas r WHERE volume <> $1 AND NOT gone AND seen > now() - $2::interval`, volume, Lease)
	if len(others) > 0 {
		return fmt.Errorf("the replica %s uses this database with another --state; all replicas must mount one volume", others[0].Name)
	}
	return err
}

// Announce says that this replica lives, or that it is gone.
func (d *Database) Announce(self Replica) error {
	_, err := d.exec(`
		INSERT INTO gate_replicas (name, address, key, volume, gone) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (name) DO UPDATE SET seen = now(), gone = excluded.gone`, d.name, self.Address, self.Key, self.Volume, self.Gone)
	return err
}

// BurySilent marks as gone the replicas that have been silent for longer than silence, which frees their reservations.
func (d *Database) BurySilent(silence time.Duration) error {
	_, err := d.exec(`
		UPDATE gate_replicas SET gone = true
		WHERE name IN (SELECT name FROM gate_replicas WHERE NOT gone AND seen < now() - $1::interval FOR NO KEY UPDATE SKIP LOCKED)`, silence)
	return err
}

// Replicas lists those that are not gone, oldest first.
func (d *Database) Replicas() ([]Replica, error) {
	return query[Replica](d, `SELECT `+replicaColumns+` FROM gate_replicas r WHERE NOT gone ORDER BY joined, name`)
}

// Reserve notes that this replica holds id for the user, unless the user has the most of that kind already.
func (d *Database) Reserve(kind Reservation, name, id string, most int) (reserved bool, err error) {
	d.reserved.Store(id, nil)
	var batch pgx.Batch
	batch.Queue(lockSQL, name+" reserves")
	batch.Queue(`
		INSERT INTO gate_reservations SELECT $1, $2, $3, $4
		WHERE $5 > (SELECT count(*) FROM gate_reservations h JOIN gate_replicas r ON r.name = h.replica WHERE h.name = $2 AND kind = $3 AND NOT gone)`,
		id, name, kind, d.name, most,
	).Exec(func(tag pgconn.CommandTag) error {
		reserved = tag.RowsAffected() == 1
		return nil
	})
	if err := d.send(&batch); err != nil {
		return false, errors.Join(err, d.Release(id)) // only the answer may have been lost
	} else if !reserved {
		d.reserved.Delete(id)
	}
	return reserved, nil
}

// Release ends a reservation.
func (d *Database) Release(id string) error {
	d.reserved.Delete(id)
	return d.eventually(`DELETE FROM gate_reservations WHERE id = $1`, id)
}

// releaseStrays ends the reservations that a stalled database made after this replica had given them up.
func (d *Database) releaseStrays() error {
	own, err := query[struct{ ID string }](d, `SELECT id FROM gate_reservations WHERE replica = $1`, d.name)
	for _, row := range own {
		if _, wanted := d.reserved.Load(row.ID); !wanted {
			err = errors.Join(err, d.Release(row.ID))
		}
	}
	return err
}

// Holder returns the replica that has reserved id for the user, even if it is gone. Without one it returns nil.
func (d *Database) Holder(name, id string) (*Replica, error) {
	found, err := query[Replica](d, `
		SELECT `+replicaColumns+` FROM gate_reservations h JOIN gate_replicas r ON r.name = h.replica WHERE h.name = $1 AND id = $2`, name, id)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}
