"""Random triage against a model that is a few dictionaries."""

import copy
import itertools
from dataclasses import replace

import pytest
from crashes import crash
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from samecrash import Store
from samecrash.errors import NotFoundError


class Triage(RuleBasedStateMachine):
    def __init__(self, store, project):
        super().__init__()
        self.store, self.project = store, project
        self.members, self.successors, self.bugs = {}, {}, {}
        self.undoable = []

    def pick(self, data, among):
        among = sorted(among)
        return among[data.draw(st.integers(0, len(among) - 1))]

    def remember(self):
        self.undoable.append(copy.deepcopy((self.members, self.successors)))

    @rule(bug=st.integers(1, 4))
    def add(self, bug):
        id = f"r{len(self.bugs)}"
        holders = {bucket for bucket, ids in self.members.items() if bug in map(self.bugs.get, ids)}
        filed = self.store.add(replace(crash(bug, id=id, ticket=id.upper()), project=self.project))
        assert filed.bucket in holders if holders else filed.bucket not in {*self.members, *self.successors}
        self.bugs[id] = bug
        self.members.setdefault(filed.bucket, set()).add(id)
        self.undoable.clear()

    @precondition(lambda self: len(self.members) > 1)
    @rule(data=st.data())
    def merge(self, data):
        target = self.pick(data, self.members)
        source = self.pick(data, self.members.keys() - {target})
        self.remember()
        self.store.merge(target, source)
        self.members[target] |= self.members.pop(source)
        self.successors[source] = target

    @precondition(lambda self: any(len(ids) > 1 for ids in self.members.values()))
    @rule(data=st.data())
    def split(self, data):
        bucket = self.pick(data, [bucket for bucket, ids in self.members.items() if len(ids) > 1])
        id = self.pick(data, self.members[bucket])
        self.remember()
        new = self.store.split(bucket, [id]).id
        self.undoable[-1][1][new] = bucket
        self.members[bucket].remove(id)
        self.members[new] = {id}

    @precondition(lambda self: self.undoable)
    @rule()
    def undo(self):
        self.store.undo()
        self.members, self.successors = self.undoable.pop()

    @precondition(lambda self: self.members)
    @rule(data=st.data())
    def delete(self, data):
        bucket = self.pick(data, self.members)
        id = self.pick(data, self.members[bucket])
        self.store.delete_reports([id], self.project)
        self.members[bucket].remove(id)
        if not self.members[bucket]:
            del self.members[bucket]
        self.undoable.clear()

    @precondition(lambda self: self.bugs)
    @invariant()
    def the_store_agrees(self):
        buckets = self.store.buckets(self.project)
        assert {
            it.id: {one.report.id for one in self.store.reports(it.id, 100)} for it in buckets
        } == self.members
        for bucket in buckets:
            assert sorted(bucket.tickets) == sorted(id.upper() for id in self.members[bucket.id])
        for old in self.successors:
            now = old
            while now in self.successors:
                now = self.successors[now]
            if now in self.members:
                assert self.store.bucket(old).id == now
            else:
                with pytest.raises(NotFoundError):
                    self.store.bucket(old)


def test_triage_follows_the_model(location):
    projects = map(str, itertools.count())
    with Store(location) as store:
        run_state_machine_as_test(
            lambda: Triage(store, next(projects)),
            settings=settings(max_examples=25, stateful_step_count=30, phases=[Phase.generate]),
        )
        assert store.check() == []
