<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="8" failures="0" errors="0" time="2.299" name="Contact finder">
  <testsuite tests="8" failures="0" errors="0" time="2.299" name="Contact finder" skipped="0" timestamp="2026-12-25T13:08:48">
    <properties>
      <property name="verdict" value="pass" />
      <property name="warning" value="The input is empty in 1 case, first at cases.jsonl:38. [earlier-warning]" />
      <property name="note" value="A dummy detector, such as one that finds nothing, would fail these gates." />
      <property name="digest" value="48ca0e0cc88226cdd0b9152103a30041ff3db57a526ac817f59c15a30e048f8b" />
      <property name="precision" value="96.9%" />
      <property name="recall" value="93.9%" />
      <property name="f1" value="95.4%" />
      <property name="case_precision" value="95.8%" />
      <property name="case_recall" value="92.0%" />
      <property name="case_f1" value="93.9%" />
      <property name="case_recall_completed" value="92.0%" />
      <property name="case_f1_completed" value="93.9%" />
      <property name="false_positive_rate" value="7.7%" />
      <property name="false_discovery_rate" value="4.2%" />
      <property name="accuracy" value="89.7%" />
      <property name="exact_match" value="89.7%" />
      <property name="completion_rate" value="97.4%" />
      <property name="char_recall" value="91.6%" />
      <property name="char_precision" value="98.2%" />
      <property name="cover_recall" value="93.9%" />
      <property name="macro_precision" value="95.0%" />
      <property name="macro_recall" value="92.8%" />
      <property name="macro_f1" value="93.9%" />
      <property name="weighted_f1" value="95.4%" />
      <property name="youden" value="84.3%" />
      <property name="roc_auc" value="97.2%" />
      <property name="average_precision" value="98.5%" />
      <property name="corpus_size" value="39" />
      <property name="unique_inputs" value="39" />
      <property name="positives" value="25" />
      <property name="negatives" value="14" />
      <property name="errors" value="1" />
      <property name="false_positives" value="1" />
      <property name="false_negatives" value="2" />
      <property name="duplicate_findings" value="0" />
      <property name="ignored_expected" value="0" />
      <property name="trivial_passes" value="0" />
      <property name="broken_cases" value="1" />
      <property name="edited_cases" value="0" />
      <property name="edited_gates" value="0" />
      <property name="lost_findings" value="0" />
      <property name="new_false_findings" value="0" />
      <property name="added_findings" value="1" />
      <property name="removed_findings" value="0" />
      <property name="source=chat" value="tp 16, tn 0, fp 0, fn 1, errors 1" />
      <property name="source=mail" value="tp 7, tn 12, fp 1, fn 1, errors 0" />
    </properties>
    <testcase classname="Contact finder" name="tests">
      <system-out>2 of 2 tests passed in 1 module, the same in 2 runs</system-out>
    </testcase>
    <testcase classname="Contact finder" name="precision">
      <system-out>96.9% (31 of 32), needs 90%
REQ-1
Small sample: precision could be as low as 81.9%. To be 95% sure of 90% takes about 46 flagged cases with no further false positive.</system-out>
    </testcase>
    <testcase classname="Contact finder" name="recall">
      <system-out>93.9% (31 of 33), needs 85%
REQ-2
Small sample: recall could be as low as 78.2%. To be 95% sure of 85% takes about 38 positive cases with no further miss.</system-out>
    </testcase>
    <testcase classname="Contact finder" name="weakest source">
      <system-out>source=mail: 87.5% (7 of 8), needs 75%. That is the weakest of 2 slices.
Small sample: recall for source=mail could be as low as 52.9%. To be 95% sure of 75% takes 18 positive cases with no further miss.</system-out>
    </testcase>
    <testcase classname="Contact finder" name="no regression">
      <system-out>95.4%, up 1.6 points from 93.8% on main @ 0764e54</system-out>
    </testcase>
    <testcase classname="Contact finder" name="edited_cases">
      <system-out>no edited cases</system-out>
    </testcase>
    <testcase classname="Contact finder" name="determinism">
      <system-out>no difference in 2 runs</system-out>
    </testcase>
    <testcase classname="Contact finder" name="errors">
      <system-out>1 error, at most 1 allowed</system-out>
    </testcase>
    <system-out>Findings
--------------------------------------------------------------------------------
  Findings on 39 cases: 31 -&gt; 32 (1 added, 0 removed)

  rule   before  after  added  removed
  -----  ------  -----  -----  -------
  PHONE       9     10      1        0

  + PHONE  bare-phone:1  555 0142</system-out>
  </testsuite>
</testsuites>
