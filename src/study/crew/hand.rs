//! One rank's work on the tasks that it is given.

use std::time::{Duration, Instant};

use super::contract::{Divisible, Parcel, Report, Word, pack, unpack};
use crate::engine::Hardware;
use crate::error::Result;
use crate::job::Writer;
use crate::ranks::{Channel, Post};

/// A hand looks up this often, to ask for more or to hear from rank 0.
const SPELL: Duration = Duration::from_millis(50);

/// Works on the job of `brief` until rank 0 ends it.
pub(in crate::study) fn work<J: Divisible>(
    post: &Post,
    brief: Vec<u8>,
    hardware: &Hardware,
) -> Result<()> {
    let mut job = J::briefed(&mut brief.into(), &hardware.alone())?;
    let mut word = ask(post, &mut job, 0, None)?;
    loop {
        word = match word {
            Word::Work(parcel) => {
                unpack(&mut job, parcel)?;
                carry_on(post, &mut job)?
            }
            Word::Pause => {
                let tasks = job.tasks();
                let paused = pack(&mut job, tasks)?;
                ask(post, &mut job, 0, Some(paused))?
            }
            Word::End => return report(post, &mut job, 0, Some(Vec::new())),
        }
    }
}

/// Works until a task is done or rank 0 has a word, and returns the next word.
fn carry_on<J: Divisible>(post: &Post, job: &mut J) -> Result<Word<J::State>> {
    let (held, mut is_first_spell) = (job.tasks().len(), true);
    loop {
        let started = Instant::now();
        while !job.is_finished() && started.elapsed() < SPELL {
            job.step(SPELL)?;
        }
        let finished = held - job.tasks().len();
        if finished > 0 {
            // Tasks that take less than a spell would leave threads idle, unless some are in store.
            return ask(post, job, if is_first_spell { 2 * finished } else { 0 }, None);
        } else if let Some((_, word)) = post.poll(Channel::Tasks, Some(0)) {
            return Ok(word);
        }
        is_first_spell = false;
    }
}

fn ask<J: Divisible>(
    post: &Post,
    job: &mut J,
    spare: usize,
    paused: Option<Parcel<J::State>>,
) -> Result<Word<J::State>> {
    report(post, job, spare, paused).map(|()| post.receive(Channel::Tasks, 0))
}

fn report<J: Divisible>(
    post: &Post,
    job: &mut J,
    spare: usize,
    paused: Option<Parcel<J::State>>,
) -> Result<()> {
    let results = Writer::into_bytes(|writer| job.hand_in(writer))?.into();
    let (held, wanted) = (job.tasks().len(), rayon::current_num_threads() + spare);
    post.send(Channel::Reports, 0, &Report { results, held, wanted, paused });
    Ok(())
}
