"""Runs a test module of CPython. Each test is named as it passes, so that a crash loses none."""

import sys
import unittest

from test import support


class Result(unittest.TestResult):
    def say(self, text):
        print(f"\n@@ {text}", file=sys.__stdout__, flush=True)

    def addSuccess(self, test):
        self.say(f"pass {test.id().split('.', 2)[2]}")

    def addSkip(self, test, reason):
        self.say(f"skip {test.id()}: {reason}")

    def addError(self, test, error):
        self.say(f"fail {test.id()}\n{self._exc_info_to_string(error, test)}")

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error:
            self.addError(subtest, error)


support.use_resources = []  # as `python -m test` has it: no outside network, no huge files
support.verbose = 0
unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:]).run(Result())
