package lifecycle

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// MoveStage is how far a move has come as a whole. Only its lead's record says.
//
//	Recording → Launched → Steered → Committed → the claims are deleted, the lead last
//	    └──────────┴──────────┴──► rolled back: the records are dropped
//
// Each member is tainted by NextDisruptionStep, as an empty node is.
type MoveStage string

// The stages, in order.
const (
	// MoveRecording is seen again only after a crash, which may have cut the records or the launches short.
	MoveRecording MoveStage = "Recording"
	// MoveLaunched means that every member has its record, and every replacement was created.
	MoveLaunched MoveStage = "Launched"
	// MoveSteered means that the replacements were ready, and the pods' new places are reserved.
	MoveSteered MoveStage = "Steered"
	// MoveCommitted cannot be rolled back.
	MoveCommitted MoveStage = "Committed"
)

// steerSettle is how long kube-scheduler is given to see the reservations.
const steerSettle = 2 * time.Second

// MoveRecord is a member's part of a move. All but Lead are on the lead's record alone.
type MoveRecord struct {
	Lead         string    `json:"lead"`
	Stage        MoveStage `json:"stage,omitempty"`
	Members      []string  `json:"members,omitempty"`
	Replacements []string  `json:"replacements,omitempty"`
	SteeredAt    time.Time `json:"steeredAt,omitzero"`
	// TopUps counts the times that replacements were added.
	TopUps int `json:"topUps,omitempty"`
	// HourlySaving is what the plan expects, in dollars.
	HourlySaving float64 `json:"hourlySaving,omitempty"`
}

// AtStage returns the lead's record for a later stage. Steering starts the time-out afresh, for pods that are started before they stop.
func (r DisruptionRecord) AtStage(stage MoveStage, now time.Time) DisruptionRecord {
	r.Move = new(*r.Move)
	r.Move.Stage = stage
	if stage == MoveSteered {
		r.Move.SteeredAt = now.UTC().Truncate(time.Millisecond)
		r.Deadline = NewDisruptionRecord(r.Reason, now).Deadline
	}
	return r
}

// Member is a claim whose record names a move, with its node, which may be nil.
type Member struct {
	Claim *karpv1.NodeClaim
	Node  *corev1.Node
}

// Move is what is known of one move.
type Move struct {
	Lead string
	// Members are the claims that have its record.
	Members []Member
	// Replacements are those of them that exist.
	Replacements []*karpv1.NodeClaim
	// Brake says why no move may be committed now, if that is so.
	Brake string
}

// MoveAction is what a move does next.
type MoveAction int

// The actions. Steer and Commit may be taken only if the members are still fit to go.
const (
	MoveWait MoveAction = iota
	MoveSteer
	MoveCommit
	MoveFinish
	MoveRollBack
)

// MoveStep is a move's next action.
type MoveStep struct {
	Action MoveAction
	// Record is the lead's.
	Record DisruptionRecord
	// Why explains a roll-back, and Failed says that the same move would likely fail again.
	Why    string
	Failed bool
	// Wake is when a waiting move goes on with time alone.
	Wake time.Time
}

// Leader returns the lead, if it still has its record.
func (m Move) Leader() (Member, DisruptionRecord, bool) {
	for _, member := range m.Members {
		if record, ok := DisruptionRecordOf(member.Claim); ok && member.Claim.Name == m.Lead {
			return member, record, true
		}
	}
	return Member{}, DisruptionRecord{}, false
}

// NextStep decides what the move does now.
func (m Move) NextStep(now time.Time) MoveStep {
	_, record, led := m.Leader()
	step := MoveStep{Record: record, Wake: record.Deadline}
	rollBack := func(failed bool, format string, args ...any) MoveStep {
		return MoveStep{Action: MoveRollBack, Record: record, Why: fmt.Sprintf(format, args...), Failed: failed}
	}
	switch {
	case !led:
		return rollBack(false, "the removal of NodeClaim %s, which it was part of, is off", m.Lead)
	case record.Move.Stage == MoveCommitted:
		step.Action = MoveFinish
		return step
	case record.Move.Stage != MoveLaunched && record.Move.Stage != MoveSteered:
		return rollBack(false, "it was cut short while it began")
	case len(m.Members) < len(record.Move.Members) || slices.ContainsFunc(m.Members, func(x Member) bool { return x.Node == nil || BeingDeleted(x.Claim, x.Node) }):
		return rollBack(false, "another node of the same move is gone or has dropped out")
	case m.Brake != "":
		return rollBack(false, "%s", m.Brake)
	}
	starting := ""
	for _, name := range record.Move.Replacements {
		i := slices.IndexFunc(m.Replacements, func(claim *karpv1.NodeClaim) bool { return claim.Name == name })
		if i < 0 || m.Replacements[i].DeletionTimestamp != nil || IsStuck(m.Replacements[i]) {
			return rollBack(true, "its replacement %s has failed", name)
		}
		if !ClaimConditions(m.Replacements[i]).IsTrue(karpv1.ConditionInitialized) {
			starting = name
		}
	}
	overdue := !now.Before(record.Deadline)
	switch {
	case overdue && starting != "":
		return rollBack(true, "its replacement %s was not initialized within %s, and is kept", starting, disruptionTimeout)
	case overdue:
		return rollBack(true, "its pods' successors were not ready, or had no place, within %s", disruptionTimeout)
	case starting != "" || !m.settled(now):
	case record.Move.Stage == MoveLaunched:
		step.Action = MoveSteer
	case now.Before(record.Move.SteeredAt.Add(steerSettle)):
		step.Wake = record.Move.SteeredAt.Add(steerSettle)
	default:
		step.Action = MoveCommit
	}
	return step
}

// settled reports whether kube-scheduler has had time to see every member's taint.
func (m Move) settled(now time.Time) bool {
	return !slices.ContainsFunc(m.Members, func(member Member) bool {
		step := NextDisruptionStep(member.Claim, member.Node, now)
		return step.Action != DisruptionIdle || !step.Wake.IsZero()
	})
}
