import math

import numpy as np
import pytest
from scipy import ndimage

from mammetry import simulation as sim

SMALL = {"field": (40, 40), "heel": 0}


def alone(detail):
    block = sim.flat_block()
    return sim.Layout(
        block.view,
        block.slabs,
        groups=(sim.Group(detail.kind, detail.group, detail.x, detail.y),),
        details=(detail,),
    )


def stopped(layout, **settings):
    """The fraction of the beam that the details take out: two films with the same noise, compared."""
    with_details, without = (sim.expose(each, dose=20, **settings) for each in (layout, layout.without()))
    return with_details, 1 - (with_details.film.stored - 50.0) / (without.film.stored - 50.0)


def test_a_seed_fixes_the_film():
    first, again, other = (sim.expose(sim.flat_block(), seed=seed, **SMALL).film.pixels for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.02


@pytest.mark.parametrize(
    "settings", [{}, {"dose": 0.05}, {"pixel_size": 0.05, "noise_blur": 0.06}, {"noise_blur": 0, "dose": 3}]
)
def test_the_noise_is_as_stated(settings):
    shot = sim.expose(sim.flat_block(), **SMALL, **settings)
    values, step = shot.film.stored.astype(float), shot.film.pixel_size
    assert values.mean() == pytest.approx(shot.noise.mean, rel=0.001)
    assert values.std() == pytest.approx(shot.noise.sd, rel=0.01)

    f = np.fft.fftfreq(len(values), step)
    ratio = (
        np.abs(np.fft.fft2(values - values.mean())) ** 2
        * step**2
        / values.size
        / shot.noise.nps(f, f[:, None])
    )
    low = np.hypot(f, f[:, None]) < 0.25 / step
    assert [ratio[low].mean(), ratio[~low].mean()] == pytest.approx([1, 1], abs=0.03)


@pytest.mark.parametrize("pixel_size", [0.05, 0.1])
@pytest.mark.parametrize(("angle", "mirrored"), [(0, False), (37, True), (200, False)])
def test_a_particle_smaller_than_a_pixel_keeps_its_mass_and_place(pixel_size, angle, mirrored):
    particle = sim.Detail("particles", "A", "sphere", 3.21, -7.6, size=0.09, contrast=0.1)
    shot, shadow = stopped(alone(particle), pixel_size=pixel_size, angle=angle, mirrored=mirrored, **SMALL)
    (truth,) = shot.groups[0].details
    mass = 0.1 * 2 / 3 * math.pi * (0.045 * 1.05) ** 2
    assert shadow.sum() * pixel_size**2 == pytest.approx(mass, rel=0.07)
    assert ndimage.center_of_mass(shadow) == pytest.approx((truth.y, truth.x), abs=0.08)
    assert shot.to_phantom(truth.x, truth.y) == pytest.approx((3.21, -7.6))


def test_a_rod_follows_the_pose():
    rod = sim.Detail("filament", "A", "rod", 2, 1, size=0.4, contrast=0.05, length=10, angle=30)
    shot, shadow = stopped(alone(rod), angle=50, mirrored=True, shift=(1, -2), **SMALL)
    for along, expected in ((4.7, 0.045), (-4.7, 0.045), (5.5, 0)):
        x, y = shot.to_film(2 + along * math.cos(math.pi / 6), 1 + along * math.sin(math.pi / 6))
        assert shadow[round(y), round(x)] == pytest.approx(expected, abs=0.005)


def test_detectability_is_what_the_best_observer_achieves():
    layout = alone(sim.Detail("disk", "A", "disk", 0, 0, size=0.6, contrast=0.02))
    settings = {"field": (3.2, 3.2), "heel": 0, "noise_blur": 0.05}
    shot, template = stopped(layout, **settings)
    f = np.fft.fftfreq(32, 0.1)
    matched = np.fft.ifft2(np.fft.fft2(template) / shot.noise.nps(f, f[:, None])).real
    present, absent = (
        np.array([np.sum(matched * sim.expose(each, seed=seed, **settings).film.pixels) for seed in seeds])
        for each, seeds in ((layout, range(400)), (layout.without(), range(400, 800)))
    )
    achieved = (present.mean() - absent.mean()) / np.sqrt((present.var() + absent.var()) / 2)
    truth = sim.expose(layout, **settings).groups[0].details[0]
    assert truth.detectability == pytest.approx(achieved, rel=0.08)


def test_detectability_goes_as_the_root_of_dose_and_falls_with_blur():
    layout = alone(sim.Detail("particles", "A", "sphere", 0, 0, size=0.25, contrast=0.2))
    usual, quarter, blurred = (
        sim.expose(layout, electronic_noise=0, **SMALL, **settings).groups[0].details[0].detectability
        for settings in ({}, {"dose": 0.25}, {"blur": 0.12})
    )
    assert quarter / usual == pytest.approx(0.5, abs=0.005)
    assert blurred < 0.75 * usual


def test_the_heel_effect_weakens_the_beam_away_from_the_left_edge():
    signal = sim.expose(sim.flat_block(), field=(120, 20), heel=0.1).film.stored - 50.0
    assert signal[:, -10:].mean() / signal[:, :10].mean() == pytest.approx(0.9, abs=0.003)


@pytest.mark.parametrize("output", ["raw", "processed", "digitised"])
def test_dense_things_are_bright_in_every_output(output):
    disk = sim.Detail("disk", "A", "disk", 0, 0, size=6, contrast=0.1)
    film = sim.expose(alone(disk), output=output, raw_patch=5, **SMALL).film
    pixels = film.pixels.astype(float)
    assert pixels[190:210, 190:210].mean() > pixels[100:120, 100:120].mean() > pixels[:20, -20:].mean()
    assert film.pixels.max() < 2**film.bits


def test_defects_lie_where_they_are_listed_and_nowhere_else():
    clean = sim.expose(sim.flat_block(), **SMALL)
    shot = sim.expose(sim.flat_block(), dust=3, dead_pixels=4, dead_lines=2, blotches=1, **SMALL)
    changed = np.abs(shot.film.pixels.astype(int) - clean.film.pixels) > 8
    y, x = np.indices(changed.shape)
    listed = np.zeros_like(changed)
    assert len(shot.defects) == 10
    for defect in shot.defects:
        assert changed[defect.y, defect.x]
        near = np.hypot(x - defect.x, y - defect.y) <= 3 * defect.radius + 1.5
        listed |= {"row": y == defect.y, "column": x == defect.x}.get(defect.kind, near)
    assert not (changed & ~listed).any()


def test_a_collimator_and_a_label_stop_the_beam():
    signal = sim.expose(sim.flat_block(), collimator=3, label=True, **SMALL).film.stored - 50.0
    assert max(signal[:15].mean(), signal[-15:].mean(), signal[:, -15:].mean()) < 5
    assert (signal[45:130, :350] < 20).sum() > 1000
    assert signal[200:300, :300].min() > 400


def test_an_impossible_exposure_is_refused():
    with pytest.raises(ValueError, match="positive"):
        sim.expose(sim.flat_block(), dose=0)
