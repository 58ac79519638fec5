#!/bin/sh
: >"/shared/finished-$JOBID"
